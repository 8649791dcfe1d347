# Build from the top of the repository: docker build -f deploy/Dockerfile -t quotaboard .
FROM python:3.11-slim AS build
RUN python -m venv /opt/quotaboard
WORKDIR /source
COPY requirements.txt .
RUN /opt/quotaboard/bin/pip install --no-cache-dir -r requirements.txt
COPY pyproject.toml README.md ./
COPY accounts accounts
COPY dashboard dashboard
COPY templates templates
RUN /opt/quotaboard/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
COPY --from=build /opt/quotaboard /opt/quotaboard
RUN useradd --uid 10001 --user-group quotaboard \
    && install -d -o quotaboard -g quotaboard -m 700 /var/lib/quotaboard
ENV PATH=/opt/quotaboard/bin:$PATH QUOTABOARD_HOME=/var/lib/quotaboard
USER quotaboard
VOLUME /var/lib/quotaboard
EXPOSE 8000
ENTRYPOINT ["quotaboard"]
CMD ["up", "--host", "0.0.0.0"]
