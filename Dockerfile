# docker build -t podmedic .                             the CLI, whose `run` is all of podmedic in one process
# docker build -t podmedic-exporter --target exporter .  the exporter, with its code in the image
ARG BASE=public.ecr.aws/docker/library/node:24-slim

# The bundles are the same for every platform.
FROM --platform=$BUILDPLATFORM ${BASE} AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/build.mjs cli exporter

FROM ${BASE} AS exporter
COPY --from=build /src/dist/exporter.mjs /app/dist/exporter.mjs
USER 1000:1000
EXPOSE 8080
ENTRYPOINT ["node", "--max-semi-space-size=1", "--no-opt", "--no-maglev", "--optimize-for-size", "--single-threaded", "--no-incremental-marking", "--expose-gc", "/app/dist/exporter.mjs"]

FROM ${BASE} AS cli
COPY --from=build /src/dist /app/dist
RUN ln -s /app/dist/podmedic.mjs /usr/local/bin/podmedic
USER 1000:1000
WORKDIR /home/node
ENTRYPOINT ["node", "/app/dist/podmedic.mjs"]
CMD ["run"]
