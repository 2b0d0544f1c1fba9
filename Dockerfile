# The grader for hosts that cannot confine student code, such as macOS and Windows.
# See docs/ci.md for how to run it, and docs/support.md for what has been tested.
FROM python:3.14-slim

# Optional frameworks, such as --build-arg EXTRAS=torch,jax.
ARG EXTRAS=""

RUN apt-get update \
    && apt-get install -y --no-install-recommends libseccomp2 \
    && rm -rf /var/lib/apt/lists/*

# Without Landlock, `--unconfined` runs student code as the user nobody. So the solutions, the
# answer keys and the mounted directory are accessible to root only.
RUN --mount=type=bind,target=/root/source \
    pip install --no-cache-dir uv \
    && cd /root/source && uv pip install --system --no-cache --compile-bytecode ".[$EXTRAS]" \
    && chmod 700 /root "$(python -Pc 'from grader.core.paths import BUNDLED; print(BUNDLED)')"

WORKDIR /root/class
ENTRYPOINT ["grader"]
CMD ["--help"]
