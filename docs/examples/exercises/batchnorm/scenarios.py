"""The cache is the student's own, so it is passed on and never compared."""

from grader.authoring import scenario


@scenario("batchnorm_forward")
def run_forward(module, x, gamma, beta, eps):
    out, _ = module.batchnorm_forward(x, gamma, beta, eps)
    return out


@scenario("batchnorm_backward")
def run_backward(module, x, gamma, beta, eps, dout):
    _, cache = module.batchnorm_forward(x, gamma, beta, eps)
    return module.batchnorm_backward(dout, cache)
