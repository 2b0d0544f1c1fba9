from grader.authoring import scenario


@scenario("Adam.step")
def run_training(module, params, targets, steps, lr, beta1, beta2, eps):
    """Minimize the squared distance to `targets`. The caller's arrays must change in place."""
    optimizer = module.Adam(list(params), lr, beta1, beta2, eps)
    for _ in range(steps):
        optimizer.step([param - target for param, target in zip(params, targets, strict=True)])
    return params
