import torch

from grader.authoring import scenario


@scenario("Dropout.forward")
def run_training(module, x, rate):
    """Two calls of one layer, and the gradient of the first call's sum."""
    layer = module.Dropout(rate).train()
    x = x.clone().requires_grad_()
    first, second = layer(x.clone()), layer(x.clone())
    if first.requires_grad:
        first.sum().backward()
    return first, second, torch.zeros_like(x) if x.grad is None else x.grad


@scenario("Dropout.forward")
def run_evaluation(module, x, rate):
    return module.Dropout(rate).eval()(x)
