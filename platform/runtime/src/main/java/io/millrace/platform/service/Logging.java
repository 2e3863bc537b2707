package io.millrace.platform.service;

import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.io.PrintStream;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/** Sets up the process's log: one line for each entry, as JSON or as text. */
public final class Logging {
    /** The form of a line. */
    public enum Format {
        JSON,
        TEXT
    }

    /** How much Millrace's own code says. Libraries say only what has gone wrong, since they may log secrets. */
    public enum Level {
        DEBUG,
        INFO,
        WARN,
        ERROR
    }

    /** These warn of what does not apply, or at every retry during an outage that Millrace reports once. */
    private static final List<String> REPETITIVE = List.of(
            "org.apache.kafka.clients",
            "org.apache.kafka.streams.StreamsConfig",
            "io.fabric8.kubernetes.client.dsl.internal");

    private Logging() {}

    public static void to(PrintStream out, Format format, Level level) {
        LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
        context.reset();
        AppenderBase<ILoggingEvent> appender = new AppenderBase<>() {
            @Override
            protected void append(ILoggingEvent entry) {
                out.println(format == Format.JSON ? json(entry) : text(entry));
            }
        };
        appender.setContext(context);
        appender.start();
        context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(appender);
        context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(toLogback(level == Level.ERROR ? Level.ERROR : Level.WARN));
        context.getLogger("io.millrace").setLevel(toLogback(level));
        // A connection that closes while Vert.x stops would put an error in the log of a clean stop.
        context.getLogger("io.netty.util.concurrent.DefaultPromise.rejectedExecution")
                .setLevel(ch.qos.logback.classic.Level.OFF);
        if (level != Level.DEBUG) {
            REPETITIVE.forEach(name -> context.getLogger(name).setLevel(toLogback(Level.ERROR)));
        }
    }

    private static ch.qos.logback.classic.Level toLogback(Level level) {
        return ch.qos.logback.classic.Level.toLevel(level.name());
    }

    private static String json(ILoggingEvent entry) {
        ObjectNode line = Json.object()
                .put("time", entry.getInstant().truncatedTo(ChronoUnit.MILLIS).toString())
                .put("level", entry.getLevel().toString().toLowerCase(Locale.ROOT))
                .put("logger", entry.getLoggerName())
                .put("message", entry.getFormattedMessage());
        entry.getMDCPropertyMap().forEach(line::put);
        if (entry.getThrowableProxy() != null) {
            line.put("error", ThrowableProxyUtil.asString(entry.getThrowableProxy()));
        }
        return line.toString();
    }

    private static String text(ILoggingEvent entry) {
        String subject = entry.getMDCPropertyMap().get("subject");
        String logger = entry.getLoggerName();
        return String.format(
                Locale.ROOT,
                "%s %-5s %s %s%s%s",
                entry.getInstant().truncatedTo(ChronoUnit.MILLIS),
                entry.getLevel(),
                logger.substring(logger.lastIndexOf('.') + 1),
                subject == null ? "" : Texts.oneLine(subject) + ": ",
                Texts.oneLine(String.valueOf(entry.getFormattedMessage())),
                entry.getThrowableProxy() == null ? "" : "\n" + ThrowableProxyUtil.asString(entry.getThrowableProxy()));
    }
}
