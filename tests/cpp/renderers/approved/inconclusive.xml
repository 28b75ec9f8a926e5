<?xml version="1.0"?>
<testsuites name="opvet" tests="1" failures="0" errors="1">
  <testsuite name="./tests" tests="1" failures="0" errors="1">
    <properties>
      <property name="verdict" value="inconclusive" />
      <property name="summary" value="no test ran" />
    </properties>
    <testcase classname="./tests" name="./tests">
      <error type="inconclusive" message="no test ran">INCONCLUSIVE ./tests: no test ran</error>
    </testcase>
  </testsuite>
</testsuites>
