from grader.authoring import scenario


@scenario("Counter.add")
def run_counter(module, x):
    counter = module.Counter()
    counter.add(x)
    counter.add(2 * x)
    return counter.total
