package usher.proxy.http;

import java.net.Socket;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;
import usher.files.credentials.CertifiedKey;

/**
 * Shows one certificate, or none, whichever issuers the peer names, as client-go does. The JDK's
 * own managers would silently leave out one that they think unsuitable.
 */
public final class SingleKey extends X509ExtendedKeyManager {
  private static final String ALIAS = "key";

  private final @Nullable CertifiedKey key;
  private final Consumer<List<Principal>> onIssuers;

  public SingleKey(@Nullable CertifiedKey key) {
    this(key, issuers -> {});
  }

  /** The listener hears which CAs a server names when it asks for a certificate. */
  public SingleKey(@Nullable CertifiedKey key, Consumer<List<Principal>> onIssuers) {
    this.key = key;
    this.onIssuers = onIssuers;
  }

  @Override
  public @Nullable String chooseEngineClientAlias(
      String[] types, Principal @Nullable [] issuers, SSLEngine engine) {
    onIssuers.accept(issuers == null ? List.of() : List.of(issuers));
    return aliasFor(types);
  }

  @Override
  public @Nullable String chooseEngineServerAlias(
      String type, Principal @Nullable [] issuers, SSLEngine engine) {
    return aliasFor(type);
  }

  @Override
  public @Nullable String chooseClientAlias(String[] types, Principal[] issuers, Socket socket) {
    return aliasFor(types);
  }

  @Override
  public @Nullable String chooseServerAlias(String type, Principal[] issuers, Socket socket) {
    return aliasFor(type);
  }

  @Override
  public String[] getClientAliases(String type, Principal[] issuers) {
    return new String[] {ALIAS};
  }

  @Override
  public String[] getServerAliases(String type, Principal[] issuers) {
    return new String[] {ALIAS};
  }

  @Override
  public X509Certificate[] getCertificateChain(String alias) {
    return Objects.requireNonNull(key).chain().toArray(new X509Certificate[0]);
  }

  @Override
  public PrivateKey getPrivateKey(String alias) {
    return Objects.requireNonNull(key).key();
  }

  private @Nullable String aliasFor(String... types) {
    return key != null && List.of(types).contains(key.leaf().getPublicKey().getAlgorithm())
        ? ALIAS
        : null;
  }
}
