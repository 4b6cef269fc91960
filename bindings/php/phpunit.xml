<?xml version="1.0"?>
<phpunit
    bootstrap="tests/bootstrap.php"
    cacheResult="false"
    convertDeprecationsToExceptions="true"
    failOnRisky="true"
    failOnSkipped="true"
    failOnWarning="true"
>
    <testsuites>
        <testsuite name="fiscalhook">
            <directory>tests</directory>
        </testsuite>
    </testsuites>
    <php>
        <!-- As on a development machine, where stack traces show whole arguments. -->
        <ini name="zend.exception_ignore_args" value="0"/>
        <ini name="zend.exception_string_param_max_len" value="1000"/>
        <!-- So that a time read in the default zone by mistake is a wrong time. -->
        <ini name="date.timezone" value="America/Sao_Paulo"/>
    </php>
</phpunit>
