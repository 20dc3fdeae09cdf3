FROM maven:3.9-eclipse-temurin-25 AS build
WORKDIR /src
COPY . .
RUN mvn -B -ntp -Dquick -Dmaven.test.skip package
# Netty would unpack its native libraries at each start, which a read-only file system forbids.
RUN mkdir out && tar -xzf proxy/target/usher-*.tar.gz -C out --strip-components=1
RUN cd out/lib && jar -xf usher.jar META-INF/native/ && mv META-INF/native native && rmdir META-INF
RUN mkdir -m 0700 state

FROM eclipse-temurin:25-jre
COPY --from=build /src/out /opt/usher
COPY --from=build --chown=65532:65532 /src/state /var/lib/usher
# The other half of the container's memory is for buffers, TLS and the JVM itself.
ENV USHER_EXTRA_JAVA_OPTS="-XX:MaxRAMPercentage=50 -Djava.library.path=/opt/usher/lib/native"
ENV XDG_STATE_HOME=/var/lib PATH=/opt/usher/bin:$PATH
USER 65532:65532
VOLUME /var/lib/usher
EXPOSE 8443 8444
ENTRYPOINT ["/opt/usher/bin/usher"]
CMD ["serve", "--listen", ":8443", "--admin", ":8444"]
