# The bundle is the same on every platform, so it is built on the builder's own.
FROM --platform=$BUILDPLATFORM node:24-slim AS build
WORKDIR /build
COPY package.json package-lock.json ./
COPY src/package.json src/
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY docs/reasons docs/reasons
COPY src src
RUN npm run build

FROM node:24-slim
COPY --from=build /build/dist/hpa-health.mjs /build/dist/hpa-health.cdx.json /build/dist/THIRD-PARTY-NOTICES.txt /app/
# With an arena for each thread, malloc keeps more of what is freed.
ENV MALLOC_ARENA_MAX=1
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["node", "/app/hpa-health.mjs"]
CMD ["run"]
