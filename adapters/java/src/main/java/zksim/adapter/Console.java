package zksim.adapter;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import zksim.runtime.SimThread;

/** What simulated threads print goes to the run's log, if it has one. Other threads print as ever. */
record Console(PrintStream out, PrintStream err) {
    static Console install() {
        Console real = new Console(System.out, System.err);
        System.setOut(new PrintStream(new Lines(real.out), true, UTF_8));
        System.setErr(new PrintStream(new Lines(real.err), true, UTF_8));
        return real;
    }

    void remove() {
        System.setOut(out);
        System.setErr(err);
    }

    private static final class Lines extends OutputStream {
        private final PrintStream real;
        private final ByteArrayOutputStream line = new ByteArrayOutputStream();

        Lines(PrintStream real) {
            this.real = real;
        }

        @Override
        public void write(int single) {
            write(new byte[] {(byte) single}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) {
            SimThread caller = SimThread.running();
            if (caller == null) {
                real.write(bytes, offset, length);
                return;
            }
            for (int i = offset; caller.process.run.isLogged && i < offset + length; i++) {
                if (bytes[i] == '\n') {
                    caller.process.tell("log", "text", line.toString(UTF_8));
                    line.reset();
                } else {
                    line.write(bytes[i]);
                }
            }
        }

        @Override
        public void flush() {
            if (SimThread.running() == null) {
                real.flush();
            }
        }
    }
}
