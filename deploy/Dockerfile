# From the root of a clone or of the package: docker build -f deploy/Dockerfile -t fanline .

FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY . .
# The package has no source, and is built already.
RUN if [ -d src ]; then npm ci --ignore-scripts && npm run build; fi
# Nobody can install into a running image, so it keeps the optional Kafka and SQS clients.
RUN npm pkg delete devDependencies peerDependenciesMeta && npm install --ignore-scripts

FROM node:22-bookworm-slim
ENV NODE_ENV=production FANLINE_HOST=0.0.0.0 FANLINE_PORT=4180 FANLINE_DATA_DIR=/data
WORKDIR /app
COPY --from=build /app/LICENSE /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN chmod +x dist/cli/main.js && ln -s /app/dist/cli/main.js /usr/local/bin/fanline \
  && install -d -o node -g node -m 700 /data
# The image's `node` user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
VOLUME /data
EXPOSE 4180
# Not /readyz: a restart is no cure for a database that is away.
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.FANLINE_PORT}/healthz`).then((r) => process.exit(r.ok ? 0 : 1))"]
# No shell or npm in between, so SIGTERM reaches Node and it drains.
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
CMD ["serve"]
