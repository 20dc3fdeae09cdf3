package usher.lab.report;

import java.util.List;
import java.util.stream.Collectors;
import usher.lab.storm.Result;

/** A report as one HTML file, with no scripts and nothing to fetch. */
public final class Page {
  private static final String HEAD =
      """
      <!doctype html>
      <html lang="en">
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>usher load test</title>
      <style>
      :root { color-scheme: light dark; --direct: #d9600b; --usher: #2878d8; }
      body { font: 15px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem; }
      h2 { margin: 2.5rem 0 0; }
      h2 + p { margin-top: 0; }
      .pair { display: flex; flex-wrap: wrap; gap: 2rem; align-items: start; }
      figure { flex: 1 1 26rem; margin: 0; }
      figcaption, li { font-size: 13px; }
      table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
      th, td { padding: .15rem .6rem; text-align: right; border-bottom: 1px solid #8884; }
      th[scope=row] { text-align: left; font-weight: normal; }
      svg text { font-size: 12px; fill: currentColor; }
      .storm { fill: #8882; }
      .grid { stroke: #8886; }
      polyline { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round; }
      .median { stroke-dasharray: 4 3; stroke-width: 1.25; }
      .direct { color: var(--direct); }
      .usher { color: var(--usher); }
      </style>
      <h1>usher load test</h1>
      """;

  private final StringBuilder html = new StringBuilder(HEAD);

  private Page() {}

  public static String of(Report report) {
    Page page = new Page();
    page.element(
        "p",
        """
        Each storm lasts %s s, on a freshly started server that shares %s cores with usher and the \
        load. Meanwhile a quiet user sends 50 requests a second on a fixed schedule, each timed \
        from when it was due. Seats: %s. Replicas: %s."""
            .formatted(report.stormSeconds(), report.cores(), report.seats(), report.replicas()));
    report.runs().stream()
        .map(Result::scenario)
        .distinct()
        .map(scenario -> report.runs().stream().filter(run -> run.scenario() == scenario).toList())
        .forEach(runs -> page.section(runs, new Comparison(runs, report.onsetSeconds())));
    return page.html + "</html>\n";
  }

  private void section(List<Result> runs, Comparison comparison) {
    element("h2", comparison.scenario().toString());
    element("p", comparison.scenario().description());
    String legend =
        runs.stream()
            .map(run -> "<b class='%s'>%s</b>".formatted(run.side(), run.side()))
            .collect(Collectors.joining(" and "));
    html.append("<div class='pair'><figure>")
        .append(Chart.of(runs))
        .append("<figcaption>The quiet user's latency, ")
        .append(legend)
        .append(": each second's slowest request (solid) and median (dashed).")
        .append("</figcaption></figure>\n<table>\n");
    List<List<String>> rows = comparison.rows();
    html.append("<tr>");
    rows.get(0).forEach(title -> element("th", title));
    for (List<String> row : rows.subList(1, rows.size())) {
      html.append("<tr><th scope='row'>").append(escape(row.get(0))).append("</th>");
      row.subList(1, row.size()).forEach(cell -> element("td", cell));
    }
    html.append("</table></div>\n<ul>\n");
    comparison.notes().forEach(note -> element("li", note));
    html.append("</ul>\n");
  }

  private void element(String tag, String text) {
    html.append("<%s>%s</%s>\n".formatted(tag, escape(text), tag));
  }

  private static String escape(String text) {
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
  }
}
