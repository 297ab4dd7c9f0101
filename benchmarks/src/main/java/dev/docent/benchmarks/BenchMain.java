package dev.docent.benchmarks;

import com.google.common.base.Throwables;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code ./docent bench}: prints a Markdown table, a row at a time. */
@Command(
    name = "docent bench",
    description = "Times Docent and its peer in turns, on servers that it starts on loopback.",
    footer = {"", "Example: docent bench --quick 'mutex|queue'"})
public final class BenchMain implements Callable<Integer> {
  @Option(names = "--quick", description = "Fewer and shorter turns, on smaller inputs.")
  private boolean quick;

  @Option(names = "--chart", paramLabel = "FILE", description = "Also draw the ratios, as SVG.")
  private @Nullable Path chart;

  @Option(names = "--list", description = "Print the rows' names and stop.")
  private boolean list;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Print this help.")
  boolean help;

  @Parameters(
      paramLabel = "FILTER",
      arity = "0..1",
      description = "A regular expression to find in a row's name.")
  private Pattern filter = Pattern.compile("");

  public static void main(String[] args) {
    System.exit(new CommandLine(new BenchMain()).execute(args));
  }

  private static Stream<Row> allRows() {
    Stream.Builder<List<Row>> groups = Stream.builder();
    // First, so that both servers have had the same load when their memory is compared.
    groups.add(ServerRows.underLoad());
    groups.add(StartRows.all());
    groups.add(NodeRows.all());
    groups.add(MutexRows.all());
    groups.add(SyncRows.all());
    groups.add(CommitRows.all());
    groups.add(LockRows.all());
    groups.add(CrowdRows.all());
    groups.add(QueueRows.all());
    groups.add(QueueKindRows.all());
    groups.add(TopicRows.all());
    groups.add(ConfigRows.all());
    groups.add(ViewRows.all());
    groups.add(ServiceRows.all());
    groups.add(ShardRows.all());
    groups.add(SpringRows.all());
    groups.add(CommandRows.all());
    groups.add(TransferRows.all());

    // Last, since they leave the servers cold and their trees full.
    groups.add(OutageRows.all());
    groups.add(ServerRows.recovering());
    return groups.build().flatMap(List::stream);
  }

  private List<Row> matching(Stream<Row> rows) {
    return rows.filter(row -> filter.matcher(row.name()).find()).toList();
  }

  @Override
  public Integer call() throws Exception {
    List<Row> rows = matching(allRows());
    if (rows.isEmpty() || list) {
      rows =
          Stream.concat(rows.stream(), matching(ShardRows.onRequest().stream()).stream()).toList();
    }
    if (rows.isEmpty()) {
      System.err.println("No row matches " + filter + ". See their names with --list.");
      return 2;
    }
    if (list) {
      rows.forEach(row -> System.out.println(row.name()));
      return 0;
    }
    if (quick) {
      System.out.println("A quick run: barely warm, and large inputs are smaller than named.\n");
    }
    System.out.println(Comparison.HEADER);
    List<Comparison> comparisons = new ArrayList<>();
    try (Runner runner = new Runner(quick)) {
      for (Row row : rows) {
        try {
          Comparison comparison = runner.run(row);
          System.out.println(comparison.line());
          comparisons.add(comparison);
        } catch (Exception e) {
          // A whole run takes too long to give up for one row.
          System.err.println(row.name() + " failed: " + Throwables.getStackTraceAsString(e));
        }
      }
    }
    if (chart != null) {
      Files.writeString(chart, Chart.of(comparisons));
    }
    return comparisons.size() == rows.size() ? 0 : 1;
  }
}
