/**
 * Locks between processes: {@link dev.docent.lock.InterProcessMutex}, a semaphore, a mutex that
 * does not re-enter, a multi-lock, locks by key, and a job that runs once in a fleet.
 */
@NullMarked
package dev.docent.lock;

import org.jspecify.annotations.NullMarked;
