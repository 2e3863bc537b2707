package io.millrace.platform.http;

import java.net.Authenticator;
import java.net.PasswordAuthentication;
import okhttp3.OkHttpClient;
import org.jspecify.annotations.Nullable;

/** Gives a SOCKS proxy the password of the calling thread's request. The JDK asks only its one global authenticator. */
final class SocksAuthenticator extends Authenticator {
    private static final ThreadLocal<PasswordAuthentication> CURRENT = new ThreadLocal<>();

    static {
        Authenticator.setDefault(new SocksAuthenticator());
    }

    private SocksAuthenticator() {}

    static void applyTo(OkHttpClient.Builder client, String user, String password) {
        // Fast fallback would connect on another thread.
        client.fastFallback(false).addInterceptor(chain -> {
            CURRENT.set(new PasswordAuthentication(user, password.toCharArray()));
            try {
                return chain.proceed(chain.request());
            } finally {
                CURRENT.remove();
            }
        });
    }

    @Override
    protected @Nullable PasswordAuthentication getPasswordAuthentication() {
        return "SOCKS5".equals(getRequestingProtocol()) ? CURRENT.get() : null;
    }
}
