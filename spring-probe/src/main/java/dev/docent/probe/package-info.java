/**
 * One application that uses only Spring Cloud's interfaces, for running Docent's starter beside
 * Spring Cloud ZooKeeper in tests and benchmarks.
 */
@NullMarked
package dev.docent.probe;

import org.jspecify.annotations.NullMarked;
