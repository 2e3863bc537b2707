package io.millrace.platform.service;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.FluxControllers;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** Keeps a session from starting while it would compete with Flux or drop one of its fences, and ends it if that comes about. */
public final class FluxGuard {
    private static final Logger LOG = LoggerFactory.getLogger(FluxGuard.class);

    private final Session session;
    private final Service service;
    private final Map<String, String> fences;
    private final boolean competes;

    private FluxGuard(Session session, Service service, Map<String, String> own, boolean competes) {
        this.session = session;
        this.service = service;
        this.fences = service.options().flux().fences(own);
        this.competes = competes;
    }

    /** For a service that writes Flux's resources. {@code own} are its fences by their flags, each empty or {@code false} if it is off. */
    public static void yieldToFlux(Session session, Service service, Map<String, String> own)
            throws IOException, InterruptedException {
        new FluxGuard(session, service, own, true).start(Duration.ofSeconds(5));
    }

    /** For a service that can run beside Flux. */
    public static void keepFences(Session session, Service service, Map<String, String> own)
            throws IOException, InterruptedException {
        new FluxGuard(session, service, own, false).start(Duration.ofSeconds(30));
    }

    private void start(Duration every) throws IOException, InterruptedException {
        Optional<String> objection = objection();
        if (objection.isPresent()) {
            throw new IOException(objection.get());
        }
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(Threads.named("flux-guard"));
        session.own(timer::shutdownNow);
        Future<?> unused = timer.scheduleWithFixedDelay(
                this::lookAgain, every.toMillis(), every.toMillis(), TimeUnit.MILLISECONDS);
    }

    private Optional<String> objection() throws ApiException, InterruptedException {
        List<JsonNode> deployments = FluxControllers.in(session.cluster().asMillrace());
        return FluxControllers.lostFences(deployments, service.name(), fences)
                .or(() -> FluxControllers.running(deployments).filter(running -> competes));
    }

    private void lookAgain() {
        try {
            objection().ifPresent(session.log()::broken);
        } catch (ApiException e) {
            LOG.debug("Cannot look for Flux's controllers: {}", Texts.describe(e));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
