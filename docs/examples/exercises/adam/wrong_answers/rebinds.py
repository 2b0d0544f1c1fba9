"""Computes the right values, but in new arrays that the caller never sees."""


def correct_bias(average, beta, step):
    return average / (1 - beta**step)


class Adam:
    def __init__(self, params, lr=1e-3, beta1=0.9, beta2=0.999, eps=1e-8):
        self.params, self.t = params, 0
        self.m, self.v = [0] * len(params), [0] * len(params)
        self.lr, self.b1, self.b2, self.eps = lr, beta1, beta2, eps

    def step(self, grads):
        self.t += 1
        for i, g in enumerate(grads):
            m = self.m[i] = self.b1 * self.m[i] + (1 - self.b1) * g
            v = self.v[i] = self.b2 * self.v[i] + (1 - self.b2) * g * g
            scale = self.lr / (correct_bias(v, self.b2, self.t) ** 0.5 + self.eps)
            self.params[i] = self.params[i] - scale * correct_bias(m, self.b1, self.t)
