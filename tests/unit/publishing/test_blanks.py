"""Markers, and the stub that they define."""

import ast
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.core.errors import UsageError
from grader.course.source.blanks import MarkedSolution
from grader.course.source.marked_lines import flag_answers, split_lines
from tests.support.notebooks import BEGIN, END, insert_markers, make_function

SPELLINGS = [
    (BEGIN, END),
    ("# *************begin************#", "# **************end*************#"),
    ("########## Begin ##########", "##########  End  ##########"),
    ("# ********* Begin *********#  ", "# ********** End **********#\t"),
    ("#########Begin#########", "#########End#########"),
    ("##### begin #####", "##### end #####"),
    ("# ########## Begin ##########", "# ########## End ##########"),
    ("# ********** Begin *********", "# ********** End **********"),
    ("'''****************BEGIN****************'''", "'''**************** END ****************'''"),
    ("# *************   begin   ************#", "# **************  end   *************#"),
    ("# #********* Begin *********#", "# #********* End *********#"),
    ("#WW begin ###", "### end ###"),
    (BEGIN, "#*******    ** End *********#"),
    ("/********** Begin 1 *********/", "/********** End 1 *********/"),
    ("#代码开始", "代码结束"),
    ("#####代码开始#####", "#####代码结束#####"),
    ("#Begin", "#End"),
    ("### BEGIN SOLUTION", "### END SOLUTION"),
    ("# BEGIN SOLUTION NO PROMPT", "# END SOLUTION"),
    ("### START CODE HERE ### (≈ 2 lines of code)", "### END CODE HERE ###"),
    ("# YOUR CODE STARTS HERE", "# YOUR CODE ENDS HERE"),
    ("### BEGIN YOUR SOLUTION", "### END YOUR SOLUTION"),
    (
        "# *****START OF YOUR CODE (DO NOT DELETE/MODIFY THIS LINE)*****",
        "# *****END OF YOUR CODE (DO NOT DELETE/MODIFY THIS LINE)*****",
    ),
]


def parse_solution(text):
    return MarkedSolution(flag_answers(split_lines(text, "s.py")))


@pytest.mark.parametrize(("begin", "end"), SPELLINGS)
def test_every_spelling_gives_the_same_stub(begin, end):
    text = f"def f(x):\n    {begin}\n    y = x\n    {end}\n    return y"
    solution = parse_solution(text)
    assert solution.source == make_function("f")
    assert solution.stub == insert_markers("def f(x):\n    <\n\n    >\n    return y\n")


@pytest.mark.parametrize(
    "line",
    [
        "# Write between Begin-End",
        "# Begin-end之间",
        "# begin with the mean",
        "### the end ###",
        "#          END OF YOUR CODE          #",
        "# Write between BEGIN SOLUTION and END SOLUTION",
        f'"""\n    {BEGIN}\n    """',
        "z = max(1,\n    end\n    )",
    ],
)
def test_other_lines_are_no_markers(line):
    text = make_function("f").replace("\n", f"\n    {line}\n", 1)
    solution = parse_solution(text)
    assert (len(solution.blanks), solution.source) == (1, text)


def test_a_body_that_would_be_empty_gets_a_pass():
    text = "def f(x):\n    for a in x:\n<\n        y = a\n>\n    <\n    return y\n    >\n"
    stub = "def f(x):\n    for a in x:\n        <\n        pass\n        >\n    <\n\n    >\n"
    assert parse_solution(insert_markers(text)).stub == insert_markers(stub)


@pytest.mark.parametrize(
    ("text", "stub", "owners"),
    [
        (  # A method.
            "class A:\n  def f(self):\n    <\n    y = 1\n    >\n    return y\n",
            "class A:\n  def f(self):\n    <\n\n    >\n    return y\n",
            ["A.f"],
        ),
        (  # A block that cuts through a statement hides all of it.
            "def f(x):\n    y = (1 +\n    <\n    2)\n    >\n    return y\n",
            "def f(x):\n    <\n\n    >\n    return y\n",
            ["f"],
        ),
        (
            "def f(x):\n    if x:\n        y = 1\n    elif x > 2: # SOLUTION\n        y = 2\n    return y\n",
            "def f(x):\n    <\n\n    >\n    return y\n",
            ["f"],
        ),
        (  # Otter's suffix leaves the targets visible, unless NO PROMPT follows.
            "def f(x):\n    a, b = x # SOLUTION\n    c = a # SOLUTION NO PROMPT\n    return b\n",
            "def f(x):\n    <\n    # a, b = ...\n\n    >\n    return b\n",
            ["f"],
        ),
        (
            'def f(x):\n    return x # SOLUTION\n    """ # BEGIN PROMPT\n    y = ...\n    """; # END PROMPT\n',
            "def f(x):\n    <\n    pass\n    >\n    # y = ...\n",
            ["f"],
        ),
        (  # A block around definitions leaves their signatures, and hides private ones.
            '<\ndef _g(x):\n    return x\n# how\n@jit\ndef f(x):\n    "how"\n    return x\n>\n',
            "<\n\n>\n@jit\ndef f(x):\n    <\n    pass\n    >\n",
            ["", "f"],
        ),
        (
            "def f(x): return 2 * x # SOLUTION\n",
            "def f(x):\n    <\n    pass\n    >\n",
            ["f"],
        ),
        (
            "<\nclass A(B):\n    K = 3\n    def __call__(self):\n        return 1\n>\n",
            "class A(B):\n    <\n\n    >\n    def __call__(self):\n        <\n        pass\n        >\n",
            ["", "A.__call__"],
        ),
        ('<\nwhy = "Because."\n>\n', '<\nwhy = r"""\n\n"""\n>\n', ["why"]),
        (  # nbgrader removes a region even inside a string.
            'why = """\n### BEGIN SOLUTION\n# Because.\n### END SOLUTION\n"""\n',
            '<\nwhy = r"""\n\n"""\n>\n',
            ["why"],
        ),
        (
            "def f(x):\n    y = 1  ### BEGIN SOLUTION\n    z = 2  ### END SOLUTION\n    return z\n",
            "def f(x):\n    <\n\n    >\n    return z\n",
            ["f"],
        ),
    ],
)
def test_blocks_are_fitted_to_whole_statements(text, stub, owners):
    solution = parse_solution(insert_markers(text))
    assert solution.stub == insert_markers(stub)
    assert [blank.owner for blank in solution.blanks] == owners


STATEMENTS = [
    "{} = 1",
    "if x:\n    {} = 1",
    "y = [\n    {},\n]",
    'y = """\n# End\n{}"""',
    "return {}",
]
PIECES = st.tuples(
    st.sampled_from(STATEMENTS), st.none() | st.sampled_from(SPELLINGS), st.booleans()
)


@given(st.lists(PIECES, min_size=1, max_size=6).filter(lambda pieces: any(p[1] for p in pieces)))
def test_the_stub_keeps_all_that_is_given_and_none_of_the_answer(pieces):
    lines = ["def f(x):"]
    for statement, spelling, in_loop in pieces:
        body = statement.format("secret" if spelling else "given").split("\n")
        body = [spelling[0], *body, spelling[1]] if spelling else body
        lines += ["    for a in x:"] * in_loop + ["    " * (1 + in_loop) + line for line in body]
    stub = parse_solution("\n".join(lines)).stub
    ast.parse(stub)
    assert "secret" not in stub
    assert stub.count("given") == sum(not spelling for _, spelling, _ in pieces)
    assert stub.count(BEGIN) == sum(bool(spelling) for _, spelling, _ in pieces)


FRAGMENTS = [
    "def f(x):",
    "if x:",
    "else:",
    "try:",
    "finally: y",
    "y = 1",
    "y = (",
    ")",
    '"""',
    "@d",
]
LINES = st.tuples(
    st.sampled_from(["", "    ", "    ", "        ", "\t", "\f"]),
    st.sampled_from(
        [*FRAGMENTS, BEGIN, END, "class A:", "y = 1 # SOLUTION", "y = 1 \\", "代码结束"]
    )
    | st.text(max_size=4),
).map("".join)


@settings(max_examples=500)
@given(st.lists(LINES, max_size=4), st.lists(LINES, max_size=4), st.lists(LINES, max_size=4))
def test_any_text_gives_a_stub_or_a_message(before, inside, after):
    text = "\n".join(["def f(x):", *before, BEGIN, "    secret = 1", *inside, END, *after])
    with suppress(UsageError):
        solution = parse_solution(text)
        tree = ast.parse(solution.stub)
        assert "secret" not in {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        assert ast.dump(ast.parse(parse_solution(solution.source).stub)) == ast.dump(tree)
