package usher.proxy.relay.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedKeyManager;
import usher.files.credentials.CertifiedKey;

/** The JDK's TLS, for tests' clients and servers. */
public final class Tls {
  private Tls() {}

  /** Presents the key, if there is one, whichever issuers the other side names. */
  public static SSLContext context(X509Certificate trusted, CertifiedKey key) {
    try {
      KeyStore store = KeyStore.getInstance("JKS");
      store.load(null, null);
      store.setCertificateEntry("ca", trusted);
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(store);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(
          key == null ? null : new KeyManager[] {new OneKey(key)}, trust.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw new AssertionError(e);
    }
  }

  public static Peer connect(InetSocketAddress address, SSLContext context, Peer.Version version) {
    try {
      return over(new Socket(address.getAddress(), address.getPort()), context, version);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static Peer over(Socket transport, SSLContext context, Peer.Version version)
      throws IOException {
    transport.setTcpNoDelay(true);
    SSLSocket socket =
        (SSLSocket)
            context
                .getSocketFactory()
                .createSocket(transport, "localhost", transport.getPort(), true);
    SSLParameters parameters = socket.getSSLParameters();
    parameters.setApplicationProtocols(new String[] {version.protocol});
    socket.setSSLParameters(parameters);
    socket.startHandshake();
    return Peer.start(transport, socket, null);
  }

  private static final class OneKey extends X509ExtendedKeyManager {
    private final CertifiedKey key;

    OneKey(CertifiedKey key) {
      this.key = key;
    }

    @Override
    public String[] getClientAliases(String type, Principal[] issuers) {
      return new String[] {"key"};
    }

    @Override
    public String chooseClientAlias(String[] types, Principal[] issuers, Socket socket) {
      return "key";
    }

    @Override
    public String[] getServerAliases(String type, Principal[] issuers) {
      return new String[] {"key"};
    }

    @Override
    public String chooseServerAlias(String type, Principal[] issuers, Socket socket) {
      return "key";
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
      return key.chain().toArray(new X509Certificate[0]);
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
      return key.key();
    }
  }
}
