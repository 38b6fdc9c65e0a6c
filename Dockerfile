FROM python:3.14-slim
WORKDIR /src
COPY pyproject.toml README.md ./
COPY label_config label_config
COPY ml_backend ml_backend
COPY round_manager round_manager
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache . \
    && useradd --create-home --uid 1000 rounds \
    && install -d -o rounds -g rounds -m 700 /data
USER rounds
WORKDIR /data
CMD ["round-manager", "--help"]
