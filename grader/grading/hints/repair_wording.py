"""The title and the hint for each kind of repair, in English and Chinese.

`{0}` and `{1}` quote the student's code, and `{a}` and `{b}` name operations. A hint continues
"Line 12 …" and "第 12 行…". None may show the code that the repair inserts.
"""

# fmt: off
REPAIR_WORDING: dict[str, tuple[str, str, str, str]] = {
    "operator": (
        "Uses {a} in place of {b}", "把{b}写成了{a}",
        "uses {a} in {0}, where {b} belongs", "的 {0} 用了{a}，而这里需要{b}"),
    "function": (
        "Uses {a} in place of {b}", "把{b}写成了{a}",
        "uses {a} in {0}, where {b} belongs", "的 {0} 用了{a}，而这里需要{b}"),
    "callee": (
        "Calls the wrong function", "调用的函数不对",
        "calls {0}, where another of your functions or layers belongs",
        "调用了 {0}，而这里应当用另一个函数或层"),
    "variable": (
        "Uses the wrong variable", "用错了变量",
        "uses {0} where another variable belongs", "用了 {0}，而这里应当用另一个变量"),
    "operand": (
        "Uses the wrong quantity", "用错了量",
        "uses {0}, where a value that comes from {1} belongs",
        "用了 {0}，而这里的值应当来自 {1}"),
    "formula": (
        "A different formula", "公式不对",
        "computes a different formula, in which more than one step is wrong",
        "算的是另一个公式，不止一步有误"),
    "missing-neighbour": (
        "A factor is missing", "漏了一个因子",
        "uses only {0}, where a product of two entries belongs",
        "只用了 {0}，而这里需要两个元素的乘积"),
    "order": (
        "Two values are swapped", "两个值的顺序反了",
        "has {0} and {1} the wrong way round", "把 {0} 和 {1} 的位置写反了"),
    "operand-order": (
        "Operands are swapped", "运算的两边写反了",
        "has the two sides of {0} the wrong way round", "把 {0} 的两边写反了"),
    "grouping": (
        "Misplaced brackets", "括号位置不对",
        "groups the operations in {0} wrongly, so check what the brackets enclose",
        "的 {0} 运算顺序不对，请检查括号的范围"),
    "call-order": (
        "Steps in the wrong order", "两步运算的先后不对",
        "applies {a} after {b} in {0}, but it belongs before it",
        "的 {0} 先做{b}再做{a}，两步的先后反了"),
    "statement-order": (
        "Statements in the wrong order", "语句的先后不对",
        "runs {0} in the wrong order with the lines that follow it",
        "的 {0} 与后面几行的先后顺序不对"),
    "sign": (
        "Wrong sign", "符号不对",
        "gives {0} the wrong sign", "的 {0} 符号不对"),
    "inverted": (
        "An inverted condition or mask", "条件或掩码反了",
        "has {0} inverted: it is true where it should be false", "的 {0} 反了：该为假的地方为真"),
    "comparison-direction": (
        "A comparison points the wrong way", "比较的方向反了",
        "has the comparison {0} the wrong way round", "的比较 {0} 方向反了"),
    "comparison-boundary": (
        "Wrong at the boundary", "边界情况不对",
        "gets {0} wrong at the boundary, where both sides are equal",
        "的 {0} 在两边相等时判断得不对"),
    "comparison": (
        "The wrong comparison", "比较运算不对",
        "makes the wrong kind of comparison in {0}", "的 {0} 用错了比较运算"),
    "number": (
        "A wrong constant", "常数不对",
        "has a wrong constant: the {1} in {0}", "的 {0} 中，常数 {1} 不对"),
    "off-by-one-value": (
        "Off by one", "差了 1",
        "is off by one in {0}", "的 {0} 差了 1"),
    "iteration-count": (
        "Too few rounds", "迭代轮数太少",
        "stops after too few rounds in {0}", "的 {0} 迭代轮数太少"),
    "hard-coded": (
        "A hard-coded value", "写死了数值",
        "hard-codes {0}, where the value must come from {1}", "写死了 {0}，而这个值应当来自 {1}"),
    "hard-coded-size": (
        "A hard-coded size", "写死了大小",
        "hard-codes {0}, a number that must be derived from the input",
        "写死了 {0}，而这个数应当由输入决定"),
    "scale": (
        "A missing or wrong constant factor", "常数系数缺失或不对",
        "leaves {0} off by a constant factor, so a weight is missing or wrong",
        "的 {0} 差了一个常数倍，漏了或写错了某个系数"),
    "offset": (
        "Off by a constant", "差了一个常数",
        "leaves {0} off by an added constant", "的 {0} 多加或少加了一个常数"),
    "axis": (
        "The wrong axis", "轴不对",
        "works along the wrong axis in {0}", "的 {0} 用错了轴"),
    "missing-axis-argument": (
        "No axis is given", "没有指定轴",
        "gives {0} no axis, and its default is the wrong one here",
        "的 {0} 没有指定轴，而默认值在这里不对"),
    "axis-order": (
        "Axes in the wrong order", "轴的顺序不对",
        "puts the axes in the wrong order with {0}", "的 {0} 把轴的顺序弄反了"),
    "reshape-order": (
        "A reshape in place of a transposition", "用 reshape 代替了换轴",
        "has its sizes in an order that mixes up the entries in {0}: a reshape does not exchange axes",
        "的 {0} 中各维长度的顺序使元素错位：reshape 不会交换轴"),
    "dropped-axis": (
        "An axis is dropped", "少了一维",
        "drops an axis in {0} that is needed to line the shapes up",
        "的 {0} 去掉了一维，而对齐形状需要这一维"),
    "extra-axis": (
        "An extra axis", "多了一维",
        "leaves an axis of length 1 in {0} that does not belong there",
        "的 {0} 多出了一个长度为 1 的轴"),
    "missing-axis": (
        "A new axis is missing", "缺少新轴",
        "lacks a new axis on {0}, which the shapes need in order to line up",
        "的 {0} 缺少一个新轴，形状因此无法对齐"),
    "new-axis-position": (
        "A new axis in the wrong position", "新轴的位置不对",
        "adds the new axis at the wrong position in {0}", "的 {0} 把新轴加错了位置"),
    "leading-axes": (
        "Assumes a number of axes", "假定了维数",
        "assumes a fixed number of leading axes in {0}", "的 {0} 假定了前面的维数是固定的"),
    "index-axis": (
        "Indexes the wrong axis", "下标用在了错误的轴上",
        "indexes the wrong axis in {0}", "的 {0} 把下标用在了错误的轴上"),
    "index": (
        "A wrong index", "下标不对",
        "picks the wrong entry with the index {1} in {0}", "的 {0} 中，下标 {1} 取错了元素"),
    "slice": (
        "A wrong slice", "切片不对",
        "takes the wrong entries with the slice {0}", "的切片 {0} 取错了元素"),
    "extra-index": (
        "An extra index", "多余的下标",
        "takes only {0}, where all of it belongs", "只取了 {0}，而这里需要全部"),
    "extra-reversal": (
        "An extra reversal", "多余的倒序",
        "reverses the order in {0}, which was right as it was", "的 {0} 把本来正确的顺序倒了过来"),
    "missing-reversal": (
        "In reverse order", "顺序反了",
        "uses {0} in the reverse of the order that is needed", "的 {0} 顺序与所需的相反"),
    "swapped-pair": (
        "A pair is swapped", "一对值的顺序反了",
        "uses {0} with the two entries of its pair the wrong way round",
        "的 {0} 中，成对的两个值顺序反了"),
    "extra-term": (
        "An extra term", "多余的项",
        "has an extra term: {0} does not belong there", "多了一项：{0} 不应出现在这里"),
    "extra-factor": (
        "An extra factor", "多余的因子",
        "multiplies by {0}, which does not belong there", "乘了 {0}，而这里不应乘它"),
    "extra-divisor": (
        "An extra division", "多余的除法",
        "divides by {0}, which does not belong there", "除以了 {0}，而这里不应除以它"),
    "extra-modulo": (
        "An extra remainder", "多余的取余",
        "takes a remainder by {0}, which does not belong there", "对 {0} 取了余，而这里不应取余"),
    "extra-condition": (
        "An extra condition", "多余的条件",
        "has a condition, {0}, that leaves out cases which must count",
        "的条件 {0} 排除了本应处理的情况"),
    "extra-branch": (
        "An extra special case", "多余的特殊处理",
        "treats {0} as a special case, which it is not", "对 {0} 做了特殊处理，而这里不需要"),
    "extra-complement": (
        "An inverted mask or probability", "掩码或概率反了",
        "takes the complement in {0}, which inverts a value that was right",
        "的 {0} 取了补，把本来正确的值弄反了"),
    "extra-operation": (
        "Applies {a} that does not belong", "多余的{a}",
        "applies {a} in {0}, which does not belong there", "的 {0} 做了{a}，而这里不需要"),
    "extra-statement": (
        "An extra step", "多余的步骤",
        "has a step that does not belong: {0}", "的 {0} 是多余的一步"),
    "missing-term": (
        "A term is missing", "漏了一项",
        "leaves out a term: {0} lacks {a} of {1}", "漏了一项：{0} 缺少与 {1} 的{a}"),
    "missing-factor": (
        "A factor is missing", "漏了一个因子",
        "leaves out a factor: {0} is not multiplied by {1}", "漏了一个因子：{0} 没有乘以 {1}"),
    "missing-divisor": (
        "A division is missing", "漏了除法",
        "leaves out a division: {0} is not divided by {1}", "漏了除法：{0} 没有除以 {1}"),
    "missing-condition": (
        "A condition is missing", "漏了一个条件",
        "leaves out a condition: {0} takes no account of {1}", "漏了一个条件：{0} 没有考虑 {1}"),
    "missing-complement-factor": (
        "A factor is missing", "漏了一个因子",
        "leaves out a factor: {0} is not weighted by the complement of {1}",
        "漏了一个因子：{0} 没有按 {1} 的补加权"),
    "missing-complement-divisor": (
        "A division is missing", "漏了除法",
        "leaves out a division: {0} is not rescaled by the complement of {1}",
        "漏了除法：{0} 没有按 {1} 的补缩放"),
    "missing-root-factor": (
        "A factor is missing", "漏了一个因子",
        "leaves out a factor: {0} is not scaled by the root of {1}",
        "漏了一个因子：{0} 没有按 {1} 的平方根缩放"),
    "missing-root-divisor": (
        "A division is missing", "漏了除法",
        "leaves out a division: {0} is not scaled down by the root of {1}",
        "漏了除法：{0} 没有按 {1} 的平方根缩小"),
    "missing-half": (
        "A halving is missing", "漏了除以 2",
        "uses the whole of {0}, where half of it belongs", "用了整个 {0}，而这里需要它的一半"),
    "missing-double": (
        "A doubling is missing", "漏了乘以 2",
        "leaves {0} half as large as it should be", "的 {0} 只有应有值的一半"),
    "missing-complement": (
        "An inverted mask or probability", "掩码或概率反了",
        "has {0} inverted: the formula needs its complement", "的 {0} 反了：公式需要的是它的补"),
    "missing-operation": (
        "Leaves out {a}", "漏了{a}",
        "leaves out a step: {0} lacks {a}", "漏了一步：{0} 缺少{a}"),
    "missing-branch": (
        "A flag is ignored", "没有考虑某个开关",
        "does the same whether or not {0} is true", "没有区分 {0} 是否为真"),
    "mask-value": (
        "Masked entries still count", "被遮住的元素仍起作用",
        "fills the masked entries with {1}, which still gets a weight from a softmax",
        "用 {1} 填充被遮住的元素，而它经过 softmax 后仍有权重"),
    "mask-product": (
        "Masked entries still count", "被遮住的元素仍起作用",
        "masks by multiplying by {0}, but a 0 still gets a weight from a softmax",
        "用乘以 {0} 的办法做掩码，而 0 经过 softmax 后仍有权重"),
    "unstored": (
        "A result is discarded", "结果被丢弃了",
        "puts a result into {0}, which nothing reads, so {1} is never updated",
        "把结果存进了没有被用到的 {0}，{1} 因此从未更新"),
    "single-entry": (
        "Looks at one entry only", "只看了一个元素",
        "looks only at {0}, although every entry along that axis counts",
        "只看了 {0}，而该轴上的每个元素都要考虑"),
    "missing-call": (
        "A step is missing", "漏了一步",
        "uses {0} as it is, although it must pass through {1} first",
        "直接使用了 {0}，而它应当先经过 {1}"),
    "logits-as-probabilities": (
        "Logits read as probabilities", "把 logits 当成了概率",
        "passes raw logits to {0}, which reads them as probabilities",
        "把原始 logits 传给了 {0}，而它会把输入当作概率"),
    "probabilities-as-logits": (
        "The activation is applied twice", "激活函数用了两次",
        "passes probabilities to {0} as logits, so the activation is applied twice",
        "把概率当作 logits 传给了 {0}，激活函数因此用了两次"),
    "averaged-loss": (
        "The loss averages over the last axis", "损失函数对最后一维求了平均",
        "calls {0}, which averages over the last axis instead of keeping each element",
        "调用的 {0} 会对最后一维求平均，而不是保留每个元素"),
    "saturation": (
        "Saturates on large inputs", "大数值下饱和",
        "takes {0} before the cross-entropy, which saturates: work from the logits",
        "先算 {0} 再算交叉熵，结果会饱和，请直接从 logits 计算"),
    "variance-correction": (
        "The wrong kind of variance", "方差的种类不对",
        "divides by the wrong count in {0}: the biased and the unbiased variance differ",
        "的 {0} 除数不对：有偏方差与无偏方差并不相同"),
    "dtype": (
        "The wrong number type", "数据类型不对",
        "uses a number type in {0} that cannot hold the values",
        "的 {0} 所用的数据类型存不下这些值"),
    "option": (
        "A wrong option", "选项不对",
        "has the wrong setting of {1} in {0}", "的 {0} 中，{1} 的取值不对"),
    "overwritten": (
        "Overwrites in place of adding", "该累加却覆盖了",
        "overwrites {0}, although its earlier value must be added to",
        "覆盖了 {0}，而这里应当在原值上累加"),
    "accumulated": (
        "Accumulates in place of assigning", "该赋值却累加了",
        "combines {0} with its earlier value, although it must replace it",
        "把 {0} 与原值做了运算，而这里应当直接替换"),
    "in-place": (
        "Changes a shared array", "修改了共用的数组",
        "changes {0} in place, although its old values are still needed",
        "原地修改了 {0}，而它原来的值后面还要用"),
    "not-in-place": (
        "The update is lost", "更新没有生效",
        "binds {0} to a new array, which leaves the original one unchanged",
        "让 {0} 指向了新数组，原来的数组并没有改变"),
    "not-stored": (
        "A new value is never stored", "新的值没有保存",
        "computes the next value of {0}, but never stores it for the next call",
        "算出了 {0} 的新值，却没有保存下来供下一次调用使用"),
    "sign-test": (
        "The wrong condition", "条件不对",
        "tests the wrong quantity, or against the wrong bound, in {0}",
        "的条件 {0} 不对：比较的对象或界限有误"),
    "discarded": (
        "A result is discarded", "结果被丢弃了",
        "computes {0}, but never stores the result", "算出了 {0}，却没有保存结果"),
    "early-exit": (
        "A loop ends too early", "循环结束得太早",
        "leaves the loop too early", "过早地退出了循环"),
    "loop-order": (
        "A loop runs in the wrong order", "循环的顺序不对",
        "goes through {0} in the wrong order", "遍历 {0} 的顺序反了"),
    "loop-range": (
        "A loop skips its first rounds", "循环漏掉了开头",
        "skips the first entries with {0}", "的 {0} 漏掉了开头的元素"),
    "indented": (
        "A statement is inside a block", "语句缩进过多",
        "has {0} inside the loop or branch, although it belongs outside it",
        "的 {0} 位于循环或分支之内，而它应当在其外执行"),
    "dedented": (
        "A statement is outside its block", "语句缩进不足",
        "has {0} after the loop or branch, although it belongs inside it",
        "的 {0} 位于循环或分支之后，而它应当在其内部执行"),
}
# fmt: on
