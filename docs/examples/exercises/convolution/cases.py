import solution

from grader.authoring import Inputs, OneOf, Real

cases = Inputs(
    solution.pad_images,
    solution.conv2d,
    images=Real("batch height width channels", gradient=True),
    kernel=Real("kernel_height kernel_width channels filters", gradient=True),
    bias=Real("filters", gradient=True),
    # The image must be at least as large as the kernel, so these sizes are listed.
    height=OneOf(6, 7),
    width=OneOf(7, 5),
    kernel_height=OneOf(3, 1),
    kernel_width=OneOf(2, 3),
    stride=OneOf(2, 1, 3),
    padding=OneOf(1, 0, 2),
)
