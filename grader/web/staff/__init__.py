"""The pages of instructors and TAs. Every change goes through the services that the CLI calls."""

from grader.web.staff import exports, live, log, marking, students, term, uploads

ROUTES = [
    route
    for module in (live, students, marking, uploads, term, exports, log)
    for route in module.ROUTES
]
