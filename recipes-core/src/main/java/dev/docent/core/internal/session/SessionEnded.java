package dev.docent.core.internal.session;

import dev.docent.core.UnavailableException;

/**
 * The session that a request belonged to is over. From the writer it means that nothing was
 * written; a write sent straight to the {@link Wire} may have landed.
 */
public final class SessionEnded extends UnavailableException {
  public SessionEnded() {
    super("The session ended before the call could finish. Try again in the new session.");
  }
}
