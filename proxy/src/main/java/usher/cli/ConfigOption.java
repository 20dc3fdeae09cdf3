package usher.cli;

import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import usher.config.Settings;
import usher.config.SettingsReader;
import usher.files.BadInputException;

/** The flag of every command that needs settings. */
final class ConfigOption {
  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "The settings file. Default: none.")
  private @Nullable Path file;

  Settings read(Settings.Flags flags, Map<String, String> environment) throws BadInputException {
    return SettingsReader.read(file, flags, environment);
  }
}
