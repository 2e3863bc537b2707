package io.millrace.sourcewatcher.oci;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.http.Http;
import io.millrace.platform.text.Json;
import io.millrace.sourcewatcher.fetch.Redaction;
import java.io.IOException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import javax.net.ssl.SSLPeerUnverifiedException;
import okhttp3.FormBody;
import okhttp3.HttpUrl;
import okhttp3.Request;
import okhttp3.Response;
import tools.jackson.databind.JsonNode;

/** Requests to one repository of a registry. It finds the scheme, and answers the registry's challenge. */
final class RegistrySession {
    private static final Duration PROBE = Duration.ofSeconds(3);
    private static final Pattern PARAMETER = Pattern.compile("(\\w+)=(?:\"([^\"]*)\"|([^,\\s]*))");

    private final ImageName name;
    private final Http http;
    private final RegistryCredentials login;
    private final Redaction redaction;
    private boolean mayBePlain;
    private HttpUrl base;
    private String authorization = "";

    RegistrySession(ImageName name, Http http, RegistryCredentials login, boolean insecure, Redaction redaction) {
        this.name = name;
        this.http = http;
        this.login = login;
        this.redaction = redaction;
        this.mayBePlain = insecure || name.isLocal();
        this.base = HttpUrl.get("https://" + name.host() + "/v2/" + name.path() + "/");
    }

    /** Returns any answer. {@code link} is relative to the repository, and may come from the registry. */
    Response send(String method, String link, String accept) throws IOException {
        chooseScheme();
        Response response = http.send(request(method, link, accept));
        String challenge = requireNonNullElse(response.header("WWW-Authenticate"), "");
        // A host that the registry redirects to must not get to ask for the credentials.
        if (response.code() != 401
                || challenge.isEmpty()
                || !Http.sameOrigin(response.request().url(), base)) {
            return response;
        }
        response.close();
        authorization =
                challenge.regionMatches(true, 0, "Bearer", 0, 6) ? redaction.bearer(token(challenge)) : login.basic();
        return http.send(request(method, link, accept));
    }

    /** Where plain HTTP is allowed, it is taken if the registry answers there and not on HTTPS. */
    private void chooseScheme() {
        HttpUrl plain = HttpUrl.get("http://" + name.host() + base.encodedPath());
        if (mayBePlain && !answers(base) && answers(plain)) {
            base = plain;
        }
        mayBePlain = false;
    }

    /** A server with a bad certificate counts, so that it is not asked again in the clear. */
    private boolean answers(HttpUrl url) {
        Http brief = new Http(http.client().newBuilder().callTimeout(PROBE).build());
        try (Response response =
                brief.send(Http.request(url.newBuilder().encodedPath("/v2/").build(), ""))) {
            return response.code() == 200 || response.code() == 401;
        } catch (IOException e) {
            return e instanceof SSLPeerUnverifiedException || e.getCause() instanceof CertificateException;
        }
    }

    private Request.Builder request(String method, String link, String accept) throws IOException {
        HttpUrl url = base.resolve(link);
        if (url == null) {
            throw new IOException("the registry gave a link that is no URL");
        }
        return Http.request(url, Http.sameOrigin(url, base) ? authorization : "")
                .header("Accept", accept)
                .method(method, null);
    }

    private String token(String challenge) throws IOException {
        if (!login.accessToken().isEmpty()) {
            return login.accessToken();
        }
        Map<String, String> parameters = new HashMap<>();
        PARAMETER
                .matcher(challenge)
                .results()
                .forEach(found -> parameters.put(
                        found.group(1).toLowerCase(Locale.ROOT), requireNonNullElse(found.group(2), found.group(3))));
        HttpUrl realm = HttpUrl.parse(parameters.getOrDefault("realm", ""));
        if (realm == null || (base.isHttps() && !realm.isHttps())) {
            throw new IOException("the registry names no token service that is as secure as itself");
        }
        String service = parameters.getOrDefault("service", name.host());
        String scope = "repository:" + name.path() + ":pull";
        Request.Builder request = login.refreshToken().isEmpty()
                ? Http.request(
                        realm.newBuilder()
                                .setQueryParameter("service", service)
                                .setQueryParameter("scope", scope)
                                .build(),
                        login.basic())
                : Http.request(realm, "")
                        .post(new FormBody.Builder()
                                .add("grant_type", "refresh_token")
                                .add("refresh_token", login.refreshToken())
                                .add("client_id", "millrace")
                                .add("service", service)
                                .add("scope", scope)
                                .build());
        JsonNode answer = Http.json(http.send(request));
        return Json.text(answer, Json.text(answer, "/token").isEmpty() ? "/access_token" : "/token");
    }
}
