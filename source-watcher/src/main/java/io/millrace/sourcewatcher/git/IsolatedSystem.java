package io.millrace.sourcewatcher.git;

import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.storage.file.FileBasedConfig;
import org.eclipse.jgit.util.FS;
import org.eclipse.jgit.util.SystemReader;

/** Keeps JGit from reading or writing the machine's and the user's Git settings. JGit has only a global switch. */
final class IsolatedSystem extends SystemReader.Delegate {

    private IsolatedSystem(SystemReader real) {
        super(real);
    }

    static synchronized void install() {
        if (!(SystemReader.getInstance() instanceof IsolatedSystem)) {
            // JGit would otherwise spend seconds measuring the file system's clock before its first fetch.
            FS.FileStoreAttributes.setBackground(true);
            SystemReader.setInstance(new IsolatedSystem(SystemReader.getInstance()));
        }
    }

    @Override
    public FileBasedConfig openUserConfig(Config parent, FS fs) {
        return fixed(parent, fs);
    }

    @Override
    public FileBasedConfig openSystemConfig(Config parent, FS fs) {
        return fixed(parent, fs);
    }

    @Override
    public FileBasedConfig openJGitConfig(Config parent, FS fs) {
        return fixed(parent, fs);
    }

    private static FileBasedConfig fixed(Config parent, FS fs) {
        FileBasedConfig config = new FileBasedConfig(parent, null, fs) {
            @Override
            public void load() {}

            @Override
            public void save() {}

            @Override
            public boolean isOutdated() {
                return false;
            }
        };
        config.setInt("gc", null, "auto", 0);
        config.setInt("gc", null, "autoPackLimit", 0);
        return config;
    }
}
