package io.millrace.cli.audit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.service.Settings;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

class TimeArgumentsTest {
    @Command
    static class Probe {
        @Option(names = "--since", parameterConsumer = TimeArguments.Start.class)
        Instant since;

        @Parameters
        List<String> rest = new ArrayList<>();
    }

    @ParameterizedTest
    @CsvSource({
        "--since 2026-01-06 14:00 web, 2026-01-06T14:00:00Z, web",
        "--since=2026-01-06 2 pm Europe/Berlin, 2026-01-06T13:00:00Z, ''",
        "--since 2026-01-06 2026-01-07, 2026-01-06T00:00:00Z, 2026-01-07",
        "--since 2h 4567d,, 4567d",
        "--since 3 days ago now,, now"
    })
    void aFlagTakesTheWordsOfItsTimeAndNoMore(String line, Instant time, String rest) {
        Probe probe = CommandLine.populateCommand(new Probe(), line.split(" ", -1));
        assertThat(String.join(" ", probe.rest)).isEqualTo(rest);
        assertThat(probe.since).matches(since -> time == null ? since.isBefore(Instant.now()) : since.equals(time));
    }

    @Test
    void aVariableStandsInForTheFlag() {
        Probe probe = new Probe();
        Settings.withVariables(new CommandLine(probe), Map.of("MILLRACE_SINCE", "2026-01-06 14:00"))
                .parseArgs();
        assertThat(probe.since).isEqualTo("2026-01-06T14:00:00Z");
    }

    @Test
    void twoTimesAreToldApartUnlessThatCanBeDoneInTwoWays() {
        assertThat(TimeArguments.two(List.of("2026-01-06", "14:00", "2026-01-07", "9:30", "UTC")))
                .containsExactly(Instant.parse("2026-01-06T14:00:00Z"), Instant.parse("2026-01-07T09:30:00Z"));
        assertThatThrownBy(() -> TimeArguments.two(List.of("1d", "2h", "3m"))).hasMessageContaining("in quotes");
        assertThatThrownBy(() -> TimeArguments.two(List.of("soon", "now"))).hasMessageContaining("not two times");
    }
}
