package io.millrace.notifier;

import static java.util.Objects.requireNonNullElse;

import io.millrace.notifier.decide.Routing;
import io.millrace.notifier.deliver.Courier;
import io.millrace.notifier.deliver.Dispatcher;
import io.millrace.notifier.deliver.GenericWebhook;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.log.Ownership;
import io.millrace.platform.log.StreamsApp;
import io.millrace.platform.resource.Alert;
import io.millrace.platform.resource.Provider;
import io.millrace.platform.service.Service;
import io.millrace.platform.service.ServiceMain;
import io.millrace.platform.service.ServiceOptions;
import io.millrace.platform.service.Session;
import io.millrace.platform.service.Settings;
import io.millrace.schemas.Topic;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The notifier's flags and wiring. */
@Command(
        name = "millrace-notifier",
        description = "Delivers events to the Providers of matching Alerts.",
        sortOptions = false)
public final class Notifier implements Service {
    @Option(
            names = "--max-age",
            paramLabel = "DURATION",
            description = "Older events are not announced, and their deliveries are given up (default: 24h).")
    private Duration maxAge = Duration.ofHours(24);

    @Option(names = "--workers", paramLabel = "N", description = "How many Providers are called at once (default: 64).")
    private int workers = 64;

    @Mixin
    private ServiceOptions options = new ServiceOptions();

    public static void main(String[] arguments) {
        ServiceMain.run(new Notifier(), arguments);
    }

    @Override
    public String name() {
        return "notifier";
    }

    @Override
    public ServiceOptions options() {
        return options;
    }

    @Override
    public void start(Session session) throws IOException, InterruptedException {
        Clock clock = Clock.systemUTC();
        ResourceCache<Alert> alerts = session.watch(Alert.class);
        ResourceCache<Provider> providers = session.watch(Provider.class);
        Courier courier = new Courier(
                alerts,
                providers,
                session.cluster(),
                new GenericWebhook(requireNonNullElse(System.getenv("HOSTNAME"), "millrace-notifier")));
        Dispatcher dispatcher = session.own(new Dispatcher(
                courier,
                session.publisher(Topic.DELIVERIES),
                Settings.positive("--workers", workers),
                session.meters(),
                maxAge,
                clock));
        Routing routing = new Routing(maxAge);
        Supplier<List<Alert>> audience = () -> alerts.all().stream()
                .filter(alert -> providers
                        .get(
                                alert.getMetadata().getNamespace(),
                                alert.getSpec().providerRef().name())
                        .filter(Provider::suspended)
                        .isEmpty())
                .toList();
        StreamsApp.Design design = new StreamsApp.Design(
                name(),
                "outbox",
                List.of(Topic.values()),
                () -> new Outbox(routing, audience, dispatcher, clock),
                dispatcher);
        session.check(session.own(new StreamsApp(session.log(), new Ownership(session.log()), design))::problem);
    }
}
