package io.millrace.sourcewatcher.git;

import static java.util.Objects.requireNonNullElse;

import io.millrace.sourcewatcher.decide.FailureReason;
import io.millrace.sourcewatcher.fetch.FetchException;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;

/** Where a repository is. Credentials are taken out of the URL, so the URL is safe to show. */
record GitUrl(URI url, String user, String password) {
    static GitUrl of(String text) throws FetchException {
        try {
            URI given = new URI(text);
            if (given.getRawAuthority() == null
                    || given.getRawQuery() != null
                    || given.getRawFragment() != null
                    || given.getRawPath().contains("@")
                    || !String.valueOf(given.getScheme()).matches("https?|ssh")) {
                throw FetchException.stalling(
                        FailureReason.URL,
                        "a repository's URL must be http, https or ssh, with a host and no query or fragment, and special characters in it must be percent-encoded");
            }
            String[] userInfo = requireNonNullElse(given.parseServerAuthority().getUserInfo(), "")
                    .split(":", 2);
            // JGit refuses a URL with no path, which git takes.
            String path = given.getRawPath().isEmpty() ? "/" : given.getRawPath();
            return new GitUrl(
                    new URI(given.getScheme() + "://" + given.getRawAuthority().replaceFirst("^.*@", "") + path),
                    userInfo[0],
                    userInfo.length > 1 ? userInfo[1] : "");
        } catch (URISyntaxException e) {
            // The exception's own message would repeat any password in the URL.
            throw FetchException.stalling(FailureReason.URL, "the repository's URL is not valid: " + e.getReason());
        }
    }

    /** A submodule's origin. Its URL may be relative to this one, or in the form {@code user@host:path}. */
    GitUrl resolve(String other) throws IOException {
        try {
            if (other.startsWith("./") || other.startsWith("../")) {
                return new GitUrl(
                        of(URI.create(url.toString().replaceFirst("/?$", "/"))
                                        .resolve(other)
                                        .toString())
                                .url(),
                        user,
                        password);
            }
            return of(other.replaceFirst("^([^/:]+):(?!//)/?", "ssh://$1/"));
        } catch (FetchException e) {
            // A new commit can mend it, so the source must not stall.
            throw new IOException(e.getMessage());
        }
    }

    boolean overSsh() {
        return url.getScheme().equals("ssh");
    }

    @Override
    public String toString() {
        return url.toString();
    }
}
