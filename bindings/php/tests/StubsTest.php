<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

final class StubsTest extends TestCase
{
    public function testStubsDeclareWhatTheExtensionDoes(): void
    {
        $extension = new \ReflectionExtension('fiscalhook');
        $stubs = glob(__DIR__ . '/../stubs/*.php');
        // The base exception has to be declared before its subclasses.
        foreach (array_unique([...preg_grep('/FiscalhookException\.php$/', $stubs), ...$stubs]) as $path) {
            $source = file_get_contents($path);
            eval(str_replace(['<?php', 'namespace Fiscalhook;'], ['', 'namespace FiscalhookStub;'], $source));
        }
        $stubbed = fn (array $names) => preg_grep('/^FiscalhookStub\\\\/i', $names);

        self::assertSame(
            self::describe($extension->getClassNames(), array_keys($extension->getFunctions())),
            self::describe($stubbed(get_declared_classes()), $stubbed(get_defined_functions()['user'])),
        );
    }

    /** One sorted line for each class, public property, method and function. */
    private static function describe(array $classes, array $functions): array
    {
        $lines = array_map(fn ($name) => self::signature(new \ReflectionFunction($name)), $functions);
        foreach ($classes as $name) {
            $class = new \ReflectionClass($name);
            $supertypes = class_parents($name) + class_implements($name);
            sort($supertypes);
            $lines[] = self::modifiers($class) . " class $name: " . implode(', ', $supertypes);
            foreach ($class->getProperties(\ReflectionProperty::IS_PUBLIC) as $property) {
                $lines[] = "$name: " . self::modifiers($property) . " {$property->getType()} $property->name";
            }
            foreach ($class->getMethods() as $method) {
                if ($method->class === $name) {
                    $lines[] = "$name: " . self::modifiers($method) . ' ' . self::signature($method);
                }
            }
        }
        $lines = str_replace('FiscalhookStub\\', 'Fiscalhook\\', $lines);
        sort($lines);
        return $lines;
    }

    private static function signature(\ReflectionFunctionAbstract $function): string
    {
        $parameters = array_map(
            fn ($parameter) => ($parameter->getAttributes(\SensitiveParameter::class) ? 'sensitive ' : '')
                . "{$parameter->getType()} $parameter->name"
                . ($parameter->isOptional() ? ' = ' . json_encode($parameter->getDefaultValue()) : ''),
            $function->getParameters(),
        );
        return "$function->name(" . implode(', ', $parameters) . "): {$function->getReturnType()}";
    }

    private static function modifiers(object $reflection): string
    {
        return implode(' ', \Reflection::getModifierNames($reflection->getModifiers()));
    }
}
