package usher.proxy.identity;

/** One right, with the fields that an access review gives it. Those that do not apply are empty. */
public record ResourceAttributes(
    String verb, String group, String resource, String subresource, String namespace, String name) {
  /**
   * For every object of a resource, which is written as in a Role: {@code pods} or {@code
   * pods/log}.
   */
  public static ResourceAttributes of(String verb, String group, String resource) {
    String[] parts = resource.split("/", 2);
    return new ResourceAttributes(verb, group, parts[0], parts.length > 1 ? parts[1] : "", "", "");
  }

  public ResourceAttributes on(String inNamespace, String named) {
    return new ResourceAttributes(verb, group, resource, subresource, inNamespace, named);
  }

  /** As a Role writes it. */
  public String fullResource() {
    return subresource.isEmpty() ? resource : resource + "/" + subresource;
  }
}
