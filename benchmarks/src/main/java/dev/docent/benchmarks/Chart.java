package dev.docent.benchmarks;

import com.google.common.xml.XmlEscapers;
import java.util.List;
import java.util.Locale;

/** A run's ratios as an SVG: one bar for each row, from 1x, on a logarithmic scale. */
final class Chart {
  private static final List<Double> TICKS = List.of(0.5, 1.0, 2.0, 5.0, 10.0, 100.0, 1000.0);
  private static final int WIDTH = 1040;
  private static final int LABELS_END = 430;
  private static final int EVEN = 500;
  private static final int PIXELS_PER_TENFOLD = 130;
  private static final int TOP = 52;
  private static final int ROW_HEIGHT = 17;

  private final StringBuilder svg = new StringBuilder();

  private Chart() {}

  static String of(List<Comparison> comparisons) {
    Chart chart = new Chart();
    int bottom = TOP + ROW_HEIGHT * comparisons.size();
    chart.add(
        """
        <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12">
        <rect width="100%%" height="100%%" fill="white"/>
        <text x="10" y="20" font-size="14">How many times better than the peer. \
        Blue: target met. Orange: missed. Grey: none set. The black mark is the target.</text>\
        """,
        WIDTH, bottom + 10);
    TICKS.forEach(ratio -> chart.tick(ratio, bottom));
    for (int i = 0; i < comparisons.size(); i++) {
      chart.bar(comparisons.get(i), TOP + ROW_HEIGHT * i);
    }
    return chart.svg + "</svg>\n";
  }

  private void tick(double ratio, int bottom) {
    add("<path d=\"M%.0f %dV%d\" stroke=\"#ddd\"/>", x(ratio), TOP - 4, bottom);
    String label = Double.toString(ratio).replace(".0", "");
    add("<text x=\"%.0f\" y=\"%d\" text-anchor=\"middle\">%sx</text>", x(ratio), TOP - 8, label);
  }

  private void bar(Comparison comparison, int y) {
    double end = x(comparison.ratio());
    boolean hasTarget = comparison.row().hasTarget();
    double target = hasTarget ? x(comparison.row().target()) : EVEN;
    String colour = !hasTarget ? "#999" : comparison.missedItsTarget() ? "#e69f00" : "#0072b2";
    add(
        "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>",
        LABELS_END, y + 11, XmlEscapers.xmlContentEscaper().escape(comparison.row().name()));
    add("<path d=\"M%d %dH%.1f\" stroke=\"%s\" stroke-width=\"12\"/>", EVEN, y + 7, end, colour);
    if (hasTarget) {
      add("<path d=\"M%.1f %dv14\" stroke=\"black\" stroke-width=\"2\"/>", target, y);
    }
    add(
        "<text x=\"%.0f\" y=\"%d\">%sx</text>",
        Math.max(EVEN, Math.max(end, target)) + 5, y + 11, Comparison.round(comparison.ratio()));
  }

  private static double x(double ratio) {
    return EVEN + PIXELS_PER_TENFOLD * Math.log10(ratio);
  }

  @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are not a dependency.
  private void add(String element, Object... values) {
    svg.append(String.format(Locale.ROOT, element, values)).append('\n');
  }
}
