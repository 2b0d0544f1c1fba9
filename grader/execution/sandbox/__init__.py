"""Runs student code in processes separate from the judge.

`host`, `session`, `launchers` and `watchdog` run in the judge's process. `server`, `worker` and
`startup` run in the fork server and its children, which never hold an expected value.
"""
