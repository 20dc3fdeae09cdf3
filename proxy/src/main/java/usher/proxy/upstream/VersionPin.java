package usher.proxy.upstream;

/** The version of Kubernetes that one client connection has seen. Owned by its event loop. */
public final class VersionPin {
  String version = "";
}
