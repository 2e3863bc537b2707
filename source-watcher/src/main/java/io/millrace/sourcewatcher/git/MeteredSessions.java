package io.millrace.sourcewatcher.git;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Map;
import org.eclipse.jgit.errors.TransportException;
import org.eclipse.jgit.transport.CredentialsProvider;
import org.eclipse.jgit.transport.RemoteSession;
import org.eclipse.jgit.transport.RemoteSession2;
import org.eclipse.jgit.transport.SshSessionFactory;
import org.eclipse.jgit.transport.URIish;
import org.eclipse.jgit.transport.sshd.SshdSession;
import org.eclipse.jgit.transport.sshd.SshdSessionFactory;
import org.eclipse.jgit.util.FS;
import org.jspecify.annotations.Nullable;

/** SSH sessions whose output counts as an attempt's traffic. */
final class MeteredSessions extends SshSessionFactory {
    private final SshdSessionFactory sessions;
    private final TransferLimits transferLimits;

    MeteredSessions(SshdSessionFactory sessions, TransferLimits transferLimits) {
        this.sessions = sessions;
        this.transferLimits = transferLimits;
    }

    @Override
    public RemoteSession getSession(URIish address, @Nullable CredentialsProvider provider, FS files, int millis)
            throws TransportException {
        SshdSession session = sessions.getSession(address, provider, files, millis);
        return new RemoteSession2() {
            @Override
            public Process exec(String command, int seconds) throws IOException {
                return exec(command, Map.of(), seconds);
            }

            @Override
            public Process exec(String command, Map<String, String> variables, int seconds) throws IOException {
                return new Metered(session.exec(command, variables, seconds));
            }

            @Override
            public void disconnect() {
                session.disconnect();
            }
        };
    }

    @Override
    public String getType() {
        return sessions.getType();
    }

    private final class Metered extends Process {
        private final Process command;

        Metered(Process command) {
            this.command = command;
        }

        @Override
        public InputStream getInputStream() {
            return transferLimits.fromServer(command.getInputStream());
        }

        @Override
        public InputStream getErrorStream() {
            return transferLimits.fromServer(command.getErrorStream());
        }

        @Override
        public OutputStream getOutputStream() {
            return command.getOutputStream();
        }

        @Override
        public int waitFor() throws InterruptedException {
            return command.waitFor();
        }

        @Override
        public int exitValue() {
            return command.exitValue();
        }

        @Override
        public void destroy() {
            command.destroy();
        }
    }
}
