"""Calls of the six builders: narrow blocks, and whole networks at several sizes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from grader.authoring import Build
from grader.cases import Case
from grader.text import Text

type NamedBuild = tuple[str, str, Build]

# The smallest batch that is not square and leaves batch statistics of a dozen values.
SMALL_IMAGES = (2, 64, 96, 3)


def cases(rng: np.random.Generator) -> Iterator[Case]:
    tasks = {
        "DarknetConv2D": _generate_layer_builds(
            rng, Text("without a bias", "不带偏置"), use_bias=False
        ),
        "DarknetConv2D_BN_Leaky": _generate_layer_builds(
            rng, Text("with a bias", "带偏置"), use_bias=True
        ),
        "resblock_body": _generate_stage_builds(rng),
        "darknet_body": _generate_backbone_builds(rng),
        "make_last_layers": _generate_head_builds(rng),
        "yolo_body": _generate_detector_builds(rng),
    }
    for task, builds in tasks.items():
        for english, chinese, build in builds:
            yield build.case(task, Text(english, chinese))


def _draw_integer(rng: np.random.Generator, low: int, high: int) -> int:
    return int(rng.integers(low, high + 1))


def _create_narrow_build(
    rng: np.random.Generator, *arguments: Any, any_size: bool = False, **fields: Any
) -> Build:
    height, width, channels = (
        2 * _draw_integer(rng, 3, 4),
        2 * _draw_integer(rng, 5, 6),
        _draw_integer(rng, 3, 5),
    )
    return Build(
        shape=(None, None, channels) if any_size else (height, width, channels),
        arguments=arguments,
        run_on=(2, height, width, channels),
        seed=_draw_integer(rng, 0, 2**31),
        trusts_graph=True,
        **fields,
    )


def _generate_layer_builds(
    rng: np.random.Generator, bias: Text, use_bias: bool
) -> Iterator[NamedBuild]:
    def create_build(*arguments: Any, **keywords: Any) -> Build:
        return _create_narrow_build(rng, *arguments, keywords=keywords, makes_layer=True)

    filters = _draw_integer(rng, 6, 12)
    plain = create_build(filters, (3, 3))
    yield f"{filters} filters of 3×3", f"{filters} 个 3×3 卷积核", replace(plain, second_call=plain)
    yield "strides=(2, 2)", "strides=(2, 2)", create_build(filters + 1, (3, 3), strides=(2, 2))
    yield "strides=(1, 1)", "strides=(1, 1)", create_build(filters + 2, (5, 5), strides=(1, 1))
    yield (
        f"the caller asks for 1×1 {bias.en}",
        f"调用者指定 1×1、{bias.zh}",
        create_build(filters, (1, 1), use_bias=use_bias),
    )
    yield (
        "the caller asks for no padding and no weight decay",
        "调用者指定不填充、不做权重衰减",
        create_build(filters, (3, 3), padding="valid", kernel_regularizer=None),
    )


def _generate_stage_builds(rng: np.random.Generator) -> Iterator[NamedBuild]:
    for blocks, any_size in ((_draw_integer(rng, 2, 3), False), (1, True)):
        filters = 2 * _draw_integer(rng, 3, 5) + 8 * any_size
        call = f"num_filters={filters}, num_blocks={blocks}"
        build = _create_narrow_build(rng, filters, blocks, any_size=any_size)
        yield *_name_call(call, any_size), _add_second_call(build, 2 * filters, blocks)


def _generate_head_builds(rng: np.random.Generator) -> Iterator[NamedBuild]:
    for any_size in (False, True):
        filters, out_filters = (
            _draw_integer(rng, 6, 7) + 2 * any_size,
            _draw_integer(rng, 19, 24) + any_size,
        )
        call = f"num_filters={filters}, out_filters={out_filters}"
        build = _create_narrow_build(rng, filters, out_filters, any_size=any_size)
        yield *_name_call(call, any_size), _add_second_call(build, 2 * filters, out_filters)


def _add_second_call(build: Build, *arguments: int) -> Build:
    """As in the whole network, the other call has another width and reads another shape."""
    shape = tuple(size and 2 * size for size in build.shape)
    return replace(build, second_call=Build(shape=shape, arguments=arguments))


def _name_call(call: str, any_size: bool) -> tuple[str, str]:
    return (f"{call}, any size", f"{call}，任意大小") if any_size else (call, call)


def _generate_backbone_builds(rng: np.random.Generator) -> Iterator[NamedBuild]:
    build = Build(shape=(None, None, 3), run_on=SMALL_IMAGES, seed=_draw_integer(rng, 0, 2**31))
    yield "an image of any size", "任意大小的图像", build


def _generate_detector_builds(rng: np.random.Generator) -> Iterator[NamedBuild]:
    def create_detector_build(
        size: tuple[int | None, ...], anchors: int, classes: int, **fields: Any
    ) -> NamedBuild:
        english, chinese = (f"{size[0]}×{size[1]}",) * 2 if size[0] else ("any size", "任意大小")
        return (
            f"{english}, {anchors} anchors, {classes} classes",
            f"{chinese}，{anchors} 个先验框，{classes} 个类别",
            Build(shape=(*size, 3), arguments=(anchors, classes), **fields),
        )

    yield create_detector_build((416, 4160), 3, 80)
    anchors, classes = int(rng.choice([2, 4, 5])), _draw_integer(rng, 6, 20)
    yield create_detector_build(
        (None, None), anchors, classes, run_on=SMALL_IMAGES, seed=_draw_integer(rng, 0, 2**31)
    )
