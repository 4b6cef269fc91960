<?xml version="1.0"?>
<ruleset name="fiscalhook">
    <!-- Not the root: phpcs walks even an excluded directory, and Wine's in build/ has a link to /. -->
    <file>bindings</file>
    <file>examples</file>
    <file>tests</file>
    <exclude-pattern type="relative">(^|/)(node_modules|vendor)/</exclude-pattern>
    <arg name="basepath" value="."/>
    <arg name="extensions" value="php"/>
    <rule ref="PSR12"/>
</ruleset>
