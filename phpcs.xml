<?xml version="1.0"?>
<ruleset name="fiscalhook">
    <file>.</file>
    <!-- Anchored to the root, so that a checkout under a directory such as /build is still linted. -->
    <exclude-pattern type="relative">^(build|dist|target)/</exclude-pattern>
    <exclude-pattern type="relative">(^|/)(node_modules|vendor)/</exclude-pattern>
    <arg name="basepath" value="."/>
    <arg name="extensions" value="php"/>
    <rule ref="PSR12"/>
</ruleset>
