package io.millrace.sourcewatcher.git;

import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.storage.file.FileBasedConfig;
import org.eclipse.jgit.util.FS;
import org.eclipse.jgit.util.SystemReader;
import org.jspecify.annotations.Nullable;

/** Keeps JGit from reading or writing the machine's and the user's Git settings. JGit has only a global switch. */
final class IsolatedSystem extends SystemReader.Delegate {

    private IsolatedSystem(SystemReader real) {
        super(real);
    }

    static synchronized void install() {
        if (!(SystemReader.getInstance() instanceof IsolatedSystem)) {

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
            /** Without an answer, JGit measures the file system's clock for seconds, with files in the repository. */
            @Override
            public @Nullable String getString(String section, @Nullable String subsection, String name) {
                return name.equals("timestampResolution") ? "2 seconds" : super.getString(section, subsection, name);
            }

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
