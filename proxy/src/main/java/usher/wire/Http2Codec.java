package usher.wire;

import io.netty.handler.codec.http2.AbstractHttp2ConnectionHandlerBuilder;
import io.netty.handler.codec.http2.DefaultHttp2Connection;
import io.netty.handler.codec.http2.DefaultHttp2LocalFlowController;
import io.netty.handler.codec.http2.DefaultHttp2RemoteFlowController;
import io.netty.handler.codec.http2.Http2ConnectionDecoder;
import io.netty.handler.codec.http2.Http2ConnectionEncoder;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.UniformStreamByteDistributor;
import java.util.function.Function;

/** Netty's HTTP/2 encoder and decoder, with the guards that only its builder installs. */
record Http2Codec(
    Http2ConnectionDecoder decoder, Http2ConnectionEncoder encoder, Http2Settings settings) {
  private static final int RESET_WINDOW_SECONDS = 10;

  /** Builds a connection that allows so many resets in ten seconds, or any number for 0. */
  static <T extends Http2Endpoint> T build(
      boolean server, Http2Settings settings, int resets, Function<Http2Codec, T> constructor) {
    DefaultHttp2Connection state = new DefaultHttp2Connection(server);
    state.local().flowController(new DefaultHttp2LocalFlowController(state, 0.5f, true));
    UniformStreamByteDistributor turns = new UniformStreamByteDistributor(state);
    turns.minAllocationChunk(16 * 1024);
    state.remote().flowController(new DefaultHttp2RemoteFlowController(state, turns));
    return new Builder<>(constructor).build(state, settings, resets);
  }

  private static final class Builder<T extends Http2Endpoint>
      extends AbstractHttp2ConnectionHandlerBuilder<T, Builder<T>> {
    private final Function<Http2Codec, T> constructor;

    Builder(Function<Http2Codec, T> constructor) {
      this.constructor = constructor;
    }

    T build(DefaultHttp2Connection state, Http2Settings settings, int resets) {
      connection(state);
      initialSettings(settings);
      decoderEnforceMaxRstFramesPerWindow(resets, RESET_WINDOW_SECONDS);
      encoderEnforceMaxRstFramesPerWindow(resets, RESET_WINDOW_SECONDS);
      return build();
    }

    @Override
    protected T build(
        Http2ConnectionDecoder decoder, Http2ConnectionEncoder encoder, Http2Settings settings) {
      return constructor.apply(new Http2Codec(decoder, encoder, settings));
    }
  }
}
