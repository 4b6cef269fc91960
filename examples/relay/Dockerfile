# The relay, from a release's static command. Build it where that archive is:
#   docker build --file examples/relay/Dockerfile --tag fiscalhook-relay dist/release
FROM alpine:3.22

# Or linux-arm64.
ARG PLATFORM=linux-x64
ADD fiscalhook-${PLATFORM}.tar.gz /usr/local/bin/
RUN adduser -S -u 10001 fiscalhook && install -d -o fiscalhook -m 700 /data

USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8790
HEALTHCHECK CMD ["wget", "-q", "-O", "-", "http://127.0.0.1:8791/health"]
ENTRYPOINT ["fiscalhook"]
CMD ["relay", "--config", "/etc/fiscalhook/relay.toml"]
