from grader.authoring import scenario


@scenario("MultiHeadAttention.__init__")
def list_parameter_shapes(module, heads, depth):
    layer = module.MultiHeadAttention(heads * depth, heads)
    return {name: list(parameter.shape) for name, parameter in layer.named_parameters()}


@scenario("MultiHeadAttention.split_heads")
def run_split_heads(module, x, heads):
    return module.MultiHeadAttention(x.shape[2], heads).split_heads(x)


@scenario("MultiHeadAttention.forward")
def run_forward(module, x, mask, heads, w_query, w_key, w_value, w_output):
    layer = module.MultiHeadAttention(x.shape[2], heads)
    weights = {"query": w_query, "key": w_key, "value": w_value, "output": w_output}
    layer.load_state_dict({f"{name}.weight": weight for name, weight in weights.items()})
    return layer(x, mask)
