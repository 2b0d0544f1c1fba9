"""Excerpts, candidate edits and their wording."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest

from grader.core.paths import BUNDLED
from grader.course.exercise import load_exercise
from grader.course.source.excerpts import ExcerptCutter
from grader.course.source.program import get_location
from grader.grading import repair
from grader.grading.hints.repair_wording import REPAIR_WORDING
from grader.grading.hints.repairs import explain_repair
from grader.grading.repair.edits import EditContext
from grader.grading.repair.generation import iterate_edits
from grader.grading.repair.intermediates import Trace
from grader.grading.repair.results import Repair

ANCHORS = load_exercise(BUNDLED, "anchors")
SOURCE = '''
import numpy as np

def scale(尺寸):
    return 尺寸 * 2.0 - 1

def wh_iou(sizes, anchors):
    """A docstring."""
    print(sizes)
    total = 0
    for index in range(1, len(sizes)):
        total += np.sqrt(sizes[index, 0:2].sum(axis=0)) ** 2
        if total > 0.5 and not index:
            break
    iou = (
        scale(total).reshape(1, -1)
        / np.maximum(anchors[..., None, 1], 0)
    )
    return np.asarray(iou)

def split_anchors(anchors):
    return anchors
'''


def cut_excerpt(source):
    return ExcerptCutter(ANCHORS).cut_excerpt(ast.parse(source).body, "wh_iou")


def test_layout_comments_and_unrelated_code_do_not_change_an_excerpt():
    other = SOURCE.replace("total = 0", "total = (0)  # Start.\n").replace("return anchors", "pass")
    assert cut_excerpt(f"{other}\nprint(wh_iou(1, 2))\n").source == cut_excerpt(SOURCE).source
    assert cut_excerpt(SOURCE.replace("2.0", "3.0")).source != cut_excerpt(SOURCE).source


def test_a_location_maps_to_the_continuation_line():
    excerpt = cut_excerpt(SOURCE)
    program = excerpt.program
    calls = (node for node in program.parents if isinstance(node, ast.Call))
    call = next(node for node in calls if program.get_text(node).startswith("np.maximum"))
    assert "np.maximum" in SOURCE.split("\n")[excerpt.line_map.get_line(get_location(call)) - 1]


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_every_edit_is_valid_python_has_a_hint_and_spares_the_stub():
    program = cut_excerpt(SOURCE).program
    edits = list(iterate_edits(EditContext(Trace(program, [], np.zeros((0, 3))))))
    assert {"scale", "wh_iou"} == {
        name for edit in edits for name in program.get_sources(edit.splices)
    }
    for edit in edits:
        edited = program.apply_splices(edit.splices)
        assert len(edited.definitions) == 2
        assert edited.rows[-1] == "    return np.asarray(iou)"
        fragments = ("code",) * len(edit.fragments)
        described = Repair(edit.kind, get_location(edit.node), fragments, edit.operations, False, 0)
        hint = explain_repair(described, lambda _: 7).hint
        assert hint.en.startswith("Line 7 ")
        assert hint.zh.startswith("第 7 行")


def test_every_literal_kind_of_edit_has_wording():
    sources = "".join(path.read_text("utf-8") for path in Path(repair.__path__[0]).glob("*.py"))
    kinds = re.findall(r'(?:create_edit|replace_indices|replace_keyword)\(\s*"([\w-]+)"', sources)
    assert len(kinds) > 50
    assert set(kinds) <= REPAIR_WORDING.keys()
