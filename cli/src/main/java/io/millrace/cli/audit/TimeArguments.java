package io.millrace.cli.audit;

import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Times;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Stack;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine;

/** Reads the flags and arguments that are times. One of several words needs no quotes. */
final class TimeArguments {
    private static final int MAX_WORDS = 5;

    private TimeArguments() {}

    /** A flag with a time up to which to look. */
    static class End implements CommandLine.IParameterConsumer {
        @Override
        @SuppressWarnings("JdkObsolete") // The Stack is picocli's.
        public void consumeParameters(
                Stack<String> rest, CommandLine.Model.ArgSpec flag, CommandLine.Model.CommandSpec command) {
            List<String> words = Stream.iterate(rest.size() - 1, at -> at >= 0, at -> at - 1)
                    .limit(MAX_WORDS)
                    .map(rest::get)
                    .toList();
            int count = words.size();
            while (count > 1 && !belongTogether(words.subList(0, count))) {
                count--;
            }
            String text = String.join(" ", words.subList(0, count));
            flag.setValue(parse(text)
                    .orElseThrow(() -> new CommandLine.ParameterException(
                            command.commandLine(),
                            ((CommandLine.Model.OptionSpec) flag).longestName() + ": " + notATime(text))));
            rest.setSize(rest.size() - count);
        }

        Optional<Instant> parse(String text) {
            return Times.parseEnd(text, Instant.now());
        }
    }

    /** A flag with a time from which to look. */
    static final class Start extends End {
        @Override
        Optional<Instant> parse(String text) {
            return Times.parse(text, Instant.now());
        }
    }

    /** All of the words as a time up to which to look. */
    static Instant one(List<String> words) {
        String text = String.join(" ", words);
        return Times.parseEnd(text, Instant.now()).orElseThrow(() -> new Refusal(notATime(text)));
    }

    static List<Instant> two(List<String> words) {
        Instant now = Instant.now();
        List<List<Instant>> readings = IntStream.range(1, words.size())
                .mapToObj(cut -> Stream.of(words.subList(0, cut), words.subList(cut, words.size()))
                        .flatMap(part -> Times.parseEnd(String.join(" ", part), now).stream())
                        .toList())
                .filter(times -> times.size() == 2)
                .toList();
        if (readings.size() != 1) {
            throw new Refusal("'" + String.join(" ", words)
                    + (readings.isEmpty()
                            ? "' is not two times such as " + Times.EXAMPLES
                            : "' can be read in several ways; put each time in quotes"));
        }
        return readings.get(0);
    }

    /** In {@code 2h 1h}, the second is the next argument. */
    private static boolean belongTogether(List<String> words) {
        String text = String.join(" ", words);
        return Times.parse(text, Instant.now()).isPresent() && !text.matches("(?i).* [0-9.]+[smhdw]");
    }

    private static String notATime(String text) {
        return "'" + text + "' is not a time such as " + Times.EXAMPLES;
    }
}
