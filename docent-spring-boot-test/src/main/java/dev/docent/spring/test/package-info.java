/** {@link dev.docent.spring.test.WithEnsemble}: an ensemble for a Spring Boot test. */
@NullMarked
package dev.docent.spring.test;

import org.jspecify.annotations.NullMarked;
