package dev.docent.benchmarks;

import com.google.common.math.Quantiles;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;

/** A row's samples, round by round, and its line of the Markdown table. */
record Comparison(Row row, List<Sample> docent, List<Sample> peer) {
  static final String HEADER =
      """
      | Work | Docent | Peer | Ratio (spread) | Target | p50, ms | p99, ms | Requests per operation |
      |---|--:|--:|--:|--:|--:|--:|--:|\
      """;

  private static final double TIE = 0.95;

  /** The median of the rounds' ratios; above 1, Docent did better. */
  double ratio() {
    return Quantiles.median().compute(ratios());
  }

  /** A tie meets a target of 1. */
  boolean missedItsTarget() {
    return ratio() < (row.target() == 1 ? TIE : row.target());
  }

  String line() {
    List<Double> ratios = ratios();
    return String.join(
            " | ",
            "| " + row.name(),
            round(median(docent, Sample::figure)) + row.unit().suffix,
            row.peer().name() + " " + round(median(peer, Sample::figure)) + row.unit().suffix,
            "**%sx** (%s to %s)"
                .formatted(
                    round(ratio()), round(ratios.get(0)), round(ratios.get(ratios.size() - 1))),
            row.hasTarget()
                ? round(row.target()) + "x" + (missedItsTarget() ? ", missed" : "")
                : "",
            both(percentile(docent, 50), percentile(peer, 50)),
            both(percentile(docent, 99), percentile(peer, 99)),
            both(median(docent, Sample::requests), median(peer, Sample::requests)))
        + " |";
  }

  private List<Double> ratios() {
    return IntStream.range(0, docent.size())
        .mapToObj(round -> row.ratio(docent.get(round), peer.get(round)))
        .sorted()
        .toList();
  }

  private static double median(List<Sample> samples, ToDoubleFunction<Sample> figure) {
    return Quantiles.median().compute(samples.stream().mapToDouble(figure).toArray());
  }

  private static double percentile(List<Sample> samples, double percentile) {
    Histogram all = new Histogram(2);
    samples.forEach(sample -> all.add(sample.latency()));
    return all.getTotalCount() == 0 ? Double.NaN : all.getValueAtPercentile(percentile) / 1e6;
  }

  private static String both(double ours, double theirs) {
    return Double.isNaN(ours) && Double.isNaN(theirs) ? "" : round(ours) + " / " + round(theirs);
  }

  static String round(double value) {
    if (Double.isNaN(value)) {
      return "-";
    }
    String pattern = value >= 100 ? "%,.0f" : value >= 10 ? "%.1f" : "%.2f";
    return String.format(Locale.ROOT, pattern, value);
  }
}
