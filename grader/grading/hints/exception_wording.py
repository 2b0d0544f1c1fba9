"""Plain explanations of the exceptions that NumPy, TensorFlow, PyTorch and JAX raise."""

from grader.text import Text

# A pattern for "Type: message", a name, a title, and an explanation that may use its groups.
EXPLANATIONS: list[tuple[str, str, Text, Text]] = [
    (
        r"UnboundLocalError.*variable '(\w+)'",
        "local-name",
        Text("A variable without a value", "变量还没有值"),
        Text(
            "{0} has no value yet here: the function assigns it only later, or in a branch that "
            "did not run. If a function has the same name, give your variable another one.",
            "此处 {0} 还没有值：函数在后面才给它赋值，或者赋值所在的分支没有执行。如果有同名的函数，请给变量换个名字。",
        ),
    ),
    (
        r"NameError: name '(\w+)'",
        "undefined-name",
        Text("Undefined name", "名字未定义"),
        Text(
            "The name {0} is not defined. Check its spelling, and that you define or import it.",
            "名字 {0} 没有定义。请检查拼写，以及是否已经定义或导入。",
        ),
    ),
    (
        r"'NoneType'|None values not supported",
        "none-value",
        Text("None used as a value", "把 None 当成了数值"),
        Text(
            "A value here is None. Look for a function without `return`, or a method that works "
            "in place and returns nothing.",
            "这里有个值是 None。请检查是否有函数漏了 `return`，或者用了原地修改、没有返回值的方法。",
        ),
    ),
    (
        r"Tracer\w*Error|NonConcrete|sequences of concrete|Concretization|symbolic `tf.Tensor`|'SymbolicTensor'",
        "traced-value",
        Text("A traced tensor used as a number", "把被追踪的张量当成了具体数值"),
        Text(
            "Inside a compiled function a tensor has no value yet, so `if`, NumPy and sizes "
            "cannot use it. Use the framework's own operations.",
            "在被编译的函数里，张量还没有具体的值，不能用于 `if`、NumPy 或表示大小。请改用框架自己的运算。",
        ),
    ),
    (
        r"numpy\(\) on Tensor that requires grad",
        "numpy-conversion",
        Text("NumPy on a tensor with a gradient", "对带梯度的张量使用 NumPy"),
        Text(
            "NumPy cannot pass a gradient on. Use PyTorch's own operations.",
            "NumPy 无法传递梯度。请改用 PyTorch 自己的运算。",
        ),
    ),
    (
        r"(?i)in-?place operation",
        "in-place",
        Text("An in-place change breaks the gradient", "原地修改破坏了梯度"),
        Text(
            "A tensor that the gradient needs is changed in place. Compute a new one instead.",
            "求梯度要用的张量被原地修改了。请改为计算一个新的张量。",
        ),
    ),
    (
        r"CUDA|No GPU|Unknown backend: 'gpu'",
        "gpu",
        Text("Uses the GPU", "使用了 GPU"),
        Text(
            "Graded code has no GPU. Leave each tensor on the device where it is.",
            "评测时没有 GPU。请不要改变张量所在的设备。",
        ),
    ),
    (
        r"step must be greater than zero",
        "negative-step",
        Text("A negative slice step", "切片的步长为负"),
        Text(
            "PyTorch has no reversed slices. Use `flip`.", "PyTorch 不支持倒序切片，请用 `flip`。"
        ),
    ),
    (
        r"cannot be converted to Scalar|Only scalar arrays|only (?:length-1|0-dimensional) arrays",
        "scalar-conversion",
        Text("An array used as one number", "把数组当成了单个数"),
        Text(
            "This needs one number, but gets a whole array. `math`, `int` and `float` do not work "
            "on each element.",
            "这里需要单个数，得到的却是整个数组。`math`、`int` 和 `float` 都不会逐元素计算。",
        ),
    ),
    (
        r"view size is not compatible",
        "view",
        Text("view after a transposition", "换轴之后使用了 view"),
        Text(
            "`view` needs the elements in memory order, which a transposition changes. `reshape` "
            "has no such need.",
            "`view` 要求元素在内存中连续，而换轴之后并非如此。`reshape` 没有这个要求。",
        ),
    ),
    (
        r"before Module.__init__|forgot to call `super",
        "super-init",
        Text("The base class is not initialized", "没有初始化基类"),
        Text(
            "Initialize the base class before you assign any layer.",
            "给属性赋值之前，请先初始化基类。",
        ),
    ),
    (
        r"must be Tensor, not|must be a Tensor, but got",
        "tensor-argument",
        Text("A number passed as a tensor", "把普通数值当成了张量"),
        Text(
            "This function takes tensors only. For a plain number, use Python's operators.",
            "这个函数只接受张量。普通数值请用 Python 的运算符。",
        ),
    ),
    (
        r"shapes cannot be multiplied|matmul: |size-incompatible|contracting dimensions|not aligned"
        r"|first two dimensions of batch2|In\[0\] mismatch",
        "matrix-shapes",
        Text("Matrix shapes do not fit", "矩阵的形状不匹配"),
        Text(
            "In a matrix product, the last axis of the left side must be as long as the "
            "second-to-last axis of the right side.",
            "矩阵乘法要求左边最后一维的长度等于右边倒数第二维的长度。",
        ),
    ),
    (
        r"AttributeError.* has no attribute '(\w+)'",
        "no-attribute",
        Text("No such function or attribute", "函数或属性不存在"),
        Text(
            "There is no attribute {0} there. Check its spelling, and which library it is from.",
            "那里没有 {0} 这个属性。请检查拼写，以及它属于哪个库。",
        ),
    ),
    (
        r"<function |'function'",
        "function-as-value",
        Text("A function used as a value", "把函数当成了数值"),
        Text(
            "A function is used where a tensor is needed. Check that your answer assigns to the "
            "name that this line reads, and that each function is called with its arguments.",
            "这里需要张量，得到的却是函数。请检查答案是否给这一行用到的名字赋了值，以及调用函数时是否传了参数。",
        ),
    ),
    (
        r"Input to reshape|cannot reshape|is invalid for input of size",
        "reshape",
        Text("A reshape to the wrong size", "reshape 的大小不对"),
        Text(
            "This reshape does not fit the number of elements. Sizes differ from case to case, "
            "so read them from the tensor and do not hard-code them.",
            "reshape 的目标形状与元素个数不符。各用例的大小不同，请从张量中读取，不要写死。",
        ),
    ),
    (
        r"BitwiseXor|bitwise_xor|for \^",
        "caret",
        Text("^ used as a power", "把 ^ 当成了乘方"),
        Text(
            "In Python ^ is not a power. The power operator is **.",
            "Python 里的 ^ 不是乘方，乘方是 **。",
        ),
    ),
    (
        r"bad operand type for unary \+",
        "unary-plus",
        Text("A stray plus", "多余的加号"),
        Text(
            "A plus has nothing on its left. To go on with a sum on the next line, put the "
            "whole sum in brackets.",
            "加号左边没有内容。求和式需要换行时，请把整个式子放进括号。",
        ),
    ),
    (
        r"(?i)incompatible shapes|same shape|broadcast|must be equal|same rank"
        r"|must match the (?:existing )?size|Sizes of tensors must match|must match exactly|equal size|shapes that differ",
        "shapes",
        Text("Shapes do not fit", "形状不匹配"),
        Text(
            "Shapes are lined up from the last axis, and each pair of sizes must be equal or 1.",
            "两个形状从最后一维对齐，每一对长度必须相等或为 1。",
        ),
    ),
    (
        r"was expected to be a \w+ tensor|same dtype|dtype.*(?:does not match|requested)"
        r"|Cannot convert .* to EagerTensor of dtype|expected scalar type"
        r"|expected target dtype|to be a boolean tensor|only supports boolean masks"
        r"|Cannot cast ufunc|with a bool tensor is not supported|can't be cast to"
        r"|Value for attr 'T' of \w+ is not in the list",
        "dtypes",
        Text("Mixed number types", "数据类型不一致"),
        Text(
            "The number types (dtypes) do not fit, and the library does not convert them for you. "
            "Cast one to the type that is needed.",
            "数据类型（dtype）不匹配，库不会自动转换。请把其中一个转换成所需的类型。",
        ),
    ),
    (
        r'The name "([^"]*)" is used \d+ times',
        "layer-names",
        Text("Two layers share a name", "层的名字重复"),
        Text(
            "Several layers are named {0}, and a model needs their names to differ. A function "
            "that is called more than once probably gives that name. Leave the name out.",
            "有多个层都叫 {0}，而同一个模型里层的名字不能重复。多半是某个被多次调用的函数起了这个名字，去掉它即可。",
        ),
    ),
    (
        r"`Concatenate` layer requires",
        "concatenate",
        Text("Joined tensors do not fit", "拼接的张量大小不符"),
        Text(
            "Tensors that are joined must agree on every other axis, for any image size. Check "
            "where each comes from, and that no size is hard-coded.",
            "拼接的张量在其他各维上必须一致，而且对任意图像大小都要成立。请检查它们各自的来源，以及是否写死了大小。",
        ),
    ),
    (
        r"only integers|must be of integer|must have integer|indices must be integers, not float|Indexer must"
        r"|cannot be interpreted as an integer|slice indices must be|used as indices must be",
        "float-index",
        Text("A float used as an index or size", "把浮点数当成了下标或大小"),
        Text(
            "An index or a size must be an integer, and `/` always gives a float.",
            "下标和大小必须是整数，而 `/` 的结果总是浮点数。",
        ),
    ),
    (
        r"values to unpack",
        "unpacking",
        Text("The wrong number of names", "解包的个数不对"),
        Text(
            "The number of names on the left differs from the number of values on the right.",
            "等号左边的名字个数与右边的值的个数不一致。",
        ),
    ),
    (
        r"list index out of range",
        "list-index",
        Text("List index out of range", "列表下标越界"),
        Text("That list has fewer items than the index needs.", "列表的长度不够，取不到这个下标。"),
    ),
    (
        r"out of (?:range|bounds)|[Tt]oo many indices",
        "index",
        Text("Index out of range", "下标越界"),
        Text(
            "An index or axis is out of range. Compare it with the shapes in the docstring.",
            "下标或轴超出了范围。请对照函数说明里的形状。",
        ),
    ),
    (
        r"list indices must be|'list' object",
        "list",
        Text("A list used as a tensor", "把列表当成了张量"),
        Text(
            "This is a Python list, not a tensor. Pick one of its items first.",
            "这是 Python 列表而不是张量。请先取出其中的一项。",
        ),
    ),
    (
        r"truth value of an array|Boolean value of Tensor",
        "truth-value",
        Text("`if` on a whole tensor", "对整个张量使用 if"),
        Text(
            "`if`, `and`, `or` and Python's `max` need one value, not a whole tensor. Use a mask, "
            "`where` or `maximum`, which work on each element.",
            "`if`、`and`、`or` 和 Python 的 `max` 只接受单个值。请改用掩码、`where` 或 `maximum` 逐元素计算。",
        ),
    ),
    (
        r"does not support item assignment|JAX arrays are immutable",
        "assignment",
        Text("Assigning into a tensor", "给张量的元素赋值"),
        Text(
            "A tensor cannot be changed in place. Build a new one, with a mask or `where`.",
            "张量不能原地修改。请用掩码或 `where` 构造新的张量。",
        ),
    ),
    (
        r"TypeError.*(?:combination of arguments|positional argument|keyword argument|multiple values)",
        "arguments",
        Text("Wrong arguments in a call", "调用参数不对"),
        Text(
            "A call's arguments do not match the function's parameters. Compare the two.",
            "调用时给出的参数与函数的形参不符，请对照检查。",
        ),
    ),
    (
        r"is not callable",
        "not-callable",
        Text("Calling something that is no function", "调用的不是函数"),
        Text(
            "Something that is no function is being called. Look for a missing * before a "
            "bracket, or a variable with the name of a function.",
            "被调用的对象不是函数。请检查括号前是否漏了 *，或者变量是否与函数重名。",
        ),
    ),
    (
        r"(?:ModuleNotFound|Import)Error",
        "import",
        Text("Import not available", "无法导入"),
        Text(
            "This import is not available when grading. NumPy and the stub's own imports are.",
            "评测环境里无法导入它。可以使用 NumPy 和模板中已有的导入。",
        ),
    ),
    (
        r"PermissionError",
        "not-allowed",
        Text("Not allowed in the sandbox", "沙箱不允许此操作"),
        Text(
            "Graded code cannot use other files, the network or other programs.",
            "评测时不能访问其他文件、网络或其他程序。",
        ),
    ),
    (
        r"MemoryError|ResourceExhausted|RESOURCE_EXHAUSTED|can't allocate memory",
        "memory",
        Text("Out of memory", "内存超限"),
        Text("The function ran out of memory there.", "函数在那里用完了内存。"),
    ),
    (
        r"RecursionError",
        "recursion",
        Text("Endless recursion", "无限递归"),
        Text("A function keeps calling itself.", "函数在不停地调用自己。"),
    ),
    (
        r"SystemExit|EOFError",
        "exit",
        Text("Ended the program", "退出了程序"),
        Text(
            "A graded function must return its result, without exit() or input().",
            "被评测的函数必须返回结果，不能调用 exit() 或 input()。",
        ),
    ),
]
