package usher.proxy.http;

/**
 * What one client's connection may bring.
 *
 * @param streams open at once on HTTP/2
 * @param resets of streams in ten seconds on HTTP/2
 */
public record InboundLimits(int targetBytes, int headerBytes, int streams, int resets) {}
