<?php

// Prints the public API of the extension and the library, a line for each member.

declare(strict_types=1);

require __DIR__ . '/../../dist/php/autoload.php';

$signature = function (ReflectionFunctionAbstract $function): string {
    $parameters = array_map(
        fn ($parameter) => "{$parameter->getType()} \$$parameter->name" . ($parameter->isOptional() ? '?' : ''),
        $function->getParameters(),
    );
    return "$function->name(" . implode(', ', $parameters) . "): {$function->getReturnType()}";
};

foreach (preg_grep('/^fiscalhook\\\\/i', array_merge(...array_values(get_defined_functions()))) as $name) {
    echo $signature(new ReflectionFunction($name)), "\n";
}

$library = array_map(
    fn (string $file): string => 'Fiscalhook\\' . basename($file, '.php'),
    glob(__DIR__ . '/../../dist/php/src/*.php'),
);
$classes = [...(new ReflectionExtension('fiscalhook'))->getClassNames(), ...$library];

$internal = [Fiscalhook\Connection::class, Fiscalhook\Engine::class, Fiscalhook\Task::class, Fiscalhook\Worker::class];

foreach (array_diff($classes, $internal) as $name) {
    $class = new ReflectionClass($name);
    echo "$name\n";
    foreach (class_parents($name) + class_implements($name) as $supertype) {
        echo "$name is $supertype\n";
    }
    foreach ($class->getProperties(ReflectionProperty::IS_PUBLIC) as $property) {
        echo "$name::\$$property->name: {$property->getType()}\n";
    }
    foreach ($class->getMethods(ReflectionMethod::IS_PUBLIC) as $method) {
        if ($method->class === $name) {
            echo "$name::", $signature($method), $method->isStatic() ? ' static' : '', "\n";
        }
    }
}
